import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { cancelRebuild, getRebuild, getReload } from "../api/actions";
import type { Postgres, Status } from "../api/tables";
import { counted, sentence } from "../format";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Notice";
import { Problem } from "../ui/Problem";
import { useAction } from "../useAction";
import { usePoll } from "../usePoll";

function Outcome({ failed, title, onDismiss, children }: { failed: boolean; title: string; onDismiss(): void; children: ComponentChildren }) {
  return (
    <Notice tone={failed ? "bad" : "good"} title={title}>
      <div class="job">
        <p>{children}</p>
        <Button small onClick={onDismiss}>
          Dismiss
        </Button>
      </div>
    </Notice>
  );
}

/** Follows the first copy of a table from PostgreSQL. */
export function SnapshotProgress({ postgres: { table, snapshot } }: { postgres: Postgres }) {
  if (!snapshot) return null;
  return (
    <Notice icon="refresh" title={`Copying ${table}`}>
      <div class="job">
        <p>
          The snapshot has {counted(snapshot.rows, "row")}, about {Math.floor(100 * snapshot.fraction)}% of the table.
        </p>
        <progress aria-label="Snapshot" value={snapshot.fraction} />
      </div>
    </Notice>
  );
}

/** Follows a rebuild, whoever started it. One that ended well before this page saw it is no news. */
export function RebuildProgress({ table, status, justStarted }: { table: string; status: Status; justStarted: boolean }) {
  const { value: rebuild } = usePoll((signal) => getRebuild(table, signal), [], 1000);
  const cancel = useAction();
  const watched = useRef(justStarted);
  const [dismissed, setDismissed] = useState(false);
  if (rebuild?.state === "RUNNING") {
    watched.current = true;
    if (dismissed) setDismissed(false);
    const total = status.partitions.reduce((sum, { firstOffset, endOffset }) => sum + endOffset - firstOffset, 0);
    // A snapshot of PostgreSQL is not read from offsets.
    const measured = !status.postgres && total > 0 && rebuild.rows + rebuild.lag > 0;
    return (
      <>
        <Notice icon="refresh" title="Rebuilding">
          <div class="job">
            <p>
              The new table has {counted(rebuild.rows, "row")}
              {measured && `, and ${counted(rebuild.lag, "message")} to go`}. {rebuild.error && sentence(rebuild.error)}
            </p>
            {measured ? <progress aria-label="Rebuild" max={total} value={Math.max(0, total - rebuild.lag)} /> : <progress aria-label="Rebuild" />}
            <Button small onClick={() => cancel.run(() => cancelRebuild(table))}>
              Cancel
            </Button>
          </div>
        </Notice>
        <Problem of={cancel} />
      </>
    );
  }
  const failed = rebuild?.state === "FAILED";
  if (dismissed || !(failed || (rebuild?.state === "DONE" && watched.current))) return null;
  return (
    <Outcome failed={failed} title={failed ? "The last rebuild did not finish" : "Rebuilt"} onDismiss={() => setDismissed(true)}>
      {failed ? `${sentence(rebuild.error)} The table is as it was.` : "The new table has taken the old one's place."}
    </Outcome>
  );
}

export function ReloadProgress({ job, onDismiss }: { job: string; onDismiss(): void }) {
  const ended = useRef(false);
  const polled = usePoll((signal) => getReload(job, signal), [], ended.current ? Infinity : 500);
  const reload = polled.value;
  ended.current = !!reload && reload.status !== "IN_PROGRESS";
  const error = reload?.error ?? polled.error;
  if (!ended.current && !error) return <Notice icon="refresh" title="Reloading" />;
  return (
    <Outcome failed={!!error} title={error ? "The reload did not finish" : "Reloaded"} onDismiss={onDismiss}>
      {error ? sentence(error) : `${counted(reload!.rowsRewritten, "row")} changed. A column that needs the message itself takes a rebuild.`}
    </Outcome>
  );
}
