import { useState } from "preact/hooks";
import { deleteTable, purge, resume, startRebuild, type ConsumeFrom, type Purged } from "../api/actions";
import type { Status } from "../api/tables";
import { counted } from "../format";
import { href, navigate } from "../router";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Notice";
import { forget } from "./trend";

interface Props {
  table: string;
  onDone(): void;
  onClose(): void;
}

const places: [ConsumeFrom, string, string][] = [
  ["lastConsumed", "Where it stopped", "Nothing is skipped. It stops again if the cause is still there."],
  ["smallest", "At the oldest message that it has not read", "Accepts a gap: the changes that Kafka no longer has stay missing."],
  ["largest", "At the end of the topic", "Skips every message up to now."],
];

export function ResumeDialog({ table, ...rest }: Props) {
  const [from, setFrom] = useState<ConsumeFrom>("lastConsumed");
  return (
    <Confirm title={`Where should ${table} go on?`} verb="Resume" work={() => resume(table, from)} {...rest}>
      {places.map(([place, name, effect]) => (
        <label key={place} class="choice">
          <input type="radio" name="from" checked={from === place} onChange={() => setFrom(place)} />
          <span>
            {name}
            <span class="muted">{effect}</span>
          </span>
        </label>
      ))}
    </Confirm>
  );
}

export function RebuildDialog({ table, status, ...rest }: Props & { status: Status }) {
  return (
    <Confirm title={`Rebuild ${table}?`} verb="Rebuild" override="Rebuild even if rows are lost" work={(force) => startRebuild(table, force)} {...rest}>
      <p>A new table is filled from {status.postgres ? "a new snapshot" : "the start of the topic"}, under the present config. This one keeps answering until the new one has caught up and takes its place.</p>
      <p>It needs disk and memory for both meanwhile. Rows that were pushed are not carried over.</p>
    </Confirm>
  );
}

export function PurgeDialog({ table, status, onDone, onClose }: Props & { status: Status }) {
  const [forgetDeletes, setForgetDeletes] = useState(false);
  const [purged, setPurged] = useState<Purged | undefined>(undefined);
  if (purged) {
    const { erasedRows, erasedRejections, unfinishedKeyChanges } = purged;
    const close = (
      <Button autofocus onClick={onClose}>
        Close
      </Button>
    );
    return (
      <Dialog title={`Purged ${table}`} actions={close} onClose={onClose}>
        <p>
          Erased {counted(erasedRows, "dead row")} and {counted(erasedRejections, "rejected message")}.
        </p>
        {unfinishedKeyChanges > 0 && <Notice tone="warn">The values of {counted(unfinishedKeyChanges, "unfinished key change")} had to stay. Purge again later.</Notice>}
      </Dialog>
    );
  }
  return (
    <Confirm title={`Purge ${table}?`} verb="Purge" staysOpen work={() => purge(table, forgetDeletes).then(setPurged)} onDone={onDone} onClose={onClose}>
      <p>This erases from the disk what queries no longer see: the keys' older versions, the values of deleted rows, and the rejected messages that were kept.</p>
      <p>Live rows stay, and queries and ingest go on. A large table takes a while.</p>
      {status.upsertKey && (
        <label class="choice">
          <input type="checkbox" checked={forgetDeletes} onChange={() => setForgetDeletes(!forgetDeletes)} />
          <span>
            Erase the keys of deleted rows too
            <span class="muted">An old event that is sent again can then bring its row back.</span>
          </span>
        </label>
      )}
    </Confirm>
  );
}

export function DeleteDialog({ table, status, onClose }: Props & { status: Status }) {
  const [typed, setTyped] = useState("");
  const [withSchema, setWithSchema] = useState(true);
  function leave() {
    forget(table);
    navigate(href("tables"));
  }
  return (
    <Confirm title={`Delete ${table}?`} verb="Delete" disabled={typed !== table} work={() => deleteTable(table, withSchema)} onDone={leave} onClose={onClose}>
      <p>
        The table and its {counted(status.rows, "row")} are deleted for good.{status.topic && " Its topic is not touched."}
        {status.postgres && " If it is the last of its mirror, the slot in PostgreSQL is dropped."}
      </p>
      <label class="choice">
        <input type="checkbox" checked={withSchema} onChange={() => setWithSchema(!withSchema)} />
        Delete its schema too, unless another table uses it
      </label>
      <label class="field">
        Type the table's name to confirm
        <input autofocus autocomplete="off" spellcheck={false} value={typed} onInput={(event) => setTyped(event.currentTarget.value)} />
      </label>
    </Confirm>
  );
}
