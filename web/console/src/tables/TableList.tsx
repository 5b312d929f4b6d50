import { useState } from "preact/hooks";
import { getColumns, getStatus, type Status } from "../api/tables";
import { count, counted } from "../format";
import { Icon } from "../ui/Icon";
import { usePoll } from "../usePoll";
import { RejectedDialog } from "./RejectedDialog";

interface Props {
  /** Undefined until the server has answered. */
  names: string[] | undefined;
  onPick(table: string): void;
}

export function TableList({ names, onPick }: Props) {
  return (
    <nav class="tables" aria-labelledby="tables-title">
      <h2 id="tables-title">Tables</h2>
      {names?.length === 0 && <p class="none">None yet.</p>}
      <ul>
        {names?.map((name) => (
          <TableItem key={name} name={name} onPick={() => onPick(name)} />
        ))}
      </ul>
    </nav>
  );
}

function TableItem({ name, onPick }: { name: string; onPick(): void }) {
  const [open, setOpen] = useState(false);
  const [showRejected, setShowRejected] = useState(false);
  const { value: status, error } = usePoll((signal) => getStatus(name, signal), [name]);
  const health = error ? "unknown" : healthOf(status);
  const problem = status?.ingestionStatus.errorMessage;

  function pick() {
    setOpen(true);
    onPick();
  }

  return (
    <li class="table">
      <div class="heading">
        <button class="plain" aria-label={`Columns of ${name}`} aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name="chevron" />
        </button>
        <button class="plain name" title={`Show the first rows of ${name}`} onClick={pick}>
          {name}
        </button>
        <span class={`health ${health}`} title={error}>
          {health}
        </span>
      </div>
      {status && (
        <p class="figures">
          <span>{counted(status.rows, "row")}</span>
          {status.partitions.length > 0 && (
            <span title="Messages in the topic that the table does not hold yet">lag {count(status.lag)}</span>
          )}
          {status.rejected > 0 ? (
            <button class="rejected" aria-haspopup="dialog" onClick={() => setShowRejected(true)}>
              {count(status.rejected)} rejected
            </button>
          ) : (
            <span>0 rejected</span>
          )}
        </p>
      )}
      {problem && <p class="problem">{problem}</p>}
      {status?.warnings?.map((warning) => (
        <p key={warning} class="problem warning">
          {warning}
        </p>
      ))}
      {open && <Columns table={name} />}
      {showRejected && <RejectedDialog table={name} onClose={() => setShowRejected(false)} />}
    </li>
  );
}

function healthOf(status: Status | undefined): string {
  const state = status?.ingestionStatus.ingestionState.toLowerCase() ?? "unknown";
  return state === "healthy" && status?.paused ? "paused" : state;
}

function Columns({ table }: { table: string }) {
  const { value: columns, error } = usePoll((signal) => getColumns(table, signal), [table]);
  if (!columns) return error ? <p class="problem">{error}</p> : null;
  return (
    <ul class="columns">
      {columns.map(({ name, type, isKey }) => (
        <li key={name}>
          <span class="name">{name}</span>
          {isKey && <Icon name="key" label="Primary key" />}
          <span class="type">{type}</span>
        </li>
      ))}
    </ul>
  );
}
