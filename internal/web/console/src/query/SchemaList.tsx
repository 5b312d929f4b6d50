import { useState } from "preact/hooks";
import type { Relation } from "../api/catalog";
import { getStatus } from "../api/tables";
import { compact, counted } from "../format";
import { href } from "../router";
import { firstRowsOf, quoteName } from "../sql/names";
import { IconButton } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { usePoll } from "../usePoll";
import { recentColumns } from "./catalogCache";

/** Past this many tables, only the open ones show their rows and health, which cost a request each. */
const mostWatched = 24;
/** Up to this many tables start with their columns shown. */
const mostOpened = 3;
const pauseMs = 5000;

interface Actions {
  onRun(sql: string): void;
  onInsert(text: string): void;
}

export function SchemaList({ relations, wanted, ...actions }: Actions & { relations: Relation[]; wanted: string }) {
  return (
    <>
      <ul class="relations">
        {relations.map((relation, i) => (
          <RelationItem key={relation.name} {...relation} {...actions} wanted={wanted} isFirst={i === 0} among={relations.length} />
        ))}
      </ul>
      <p class="none">{relations.length === 0 ? "There are no tables yet." : "No table or column matches."}</p>
    </>
  );
}

function RelationItem({ name, isView, wanted, isFirst, among, onRun, onInsert }: Relation & Actions & { wanted: string; isFirst: boolean; among: number }) {
  const [open, setOpen] = useState(among <= mostOpened);
  const matches = (text: string) => text.toLowerCase().includes(wanted);
  const needsColumns = open || wanted !== "";
  const watched = !isView && (open || among <= mostWatched);
  const { value: columns, error } = usePoll(async () => (needsColumns ? recentColumns(name) : undefined), [needsColumns], open ? pauseMs : Infinity);
  const { value: status } = usePoll(async (signal) => (watched ? getStatus(name, signal) : undefined), [watched], watched ? pauseMs : Infinity);

  const shown = columns?.filter((column) => (open && matches(name)) || (wanted !== "" && matches(column.name))) ?? [];
  if (!matches(name) && shown.length === 0) return null;
  const problem = status?.ingestionStatus.errorMessage;

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "ArrowRight" || event.key === "ArrowLeft") setOpen(event.key === "ArrowRight");
  }

  function pick() {
    setOpen(true);
    onRun(firstRowsOf(name));
  }

  return (
    <li>
      <div class="relation">
        <IconButton small icon="chevron" label={`Columns of ${name}`} tabIndex={-1} aria-expanded={open} onClick={() => setOpen(!open)} />
        <button class="line" title={`Show the first rows of ${name}`} tabIndex={isFirst ? 0 : -1} aria-expanded={open} onClick={pick} onKeyDown={onKeyDown}>
          <Icon name={isView ? "view" : "table"} label={isView ? "View" : undefined} />
          <span class="name">{name}</span>
          {status && (
            <span class="size" title={counted(status.rows, "row")}>
              {compact(status.rows)}
            </span>
          )}
        </button>
        {problem && (
          <a class="trouble" href={href("tables", name)} title={problem}>
            <Icon name="warning" label={problem} />
          </a>
        )}
      </div>
      {open && error && <p class="unreadable">{error}</p>}
      <ul class="relation-columns">
        {shown.map((column) => (
          <li key={column.name}>
            <button class="line" title={`Insert ${column.name}`} tabIndex={-1} onClick={() => onInsert(quoteName(column.name))}>
              <span class="name">{column.name}</span>
              {column.isKey && <Icon name="key" label="Primary key" />}
              <span class="type">{column.type}</span>
            </button>
          </li>
        ))}
      </ul>
    </li>
  );
}
