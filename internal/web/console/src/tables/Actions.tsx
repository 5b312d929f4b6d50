import { useState } from "preact/hooks";
import { pause, resume, startReload } from "../api/actions";
import type { Status } from "../api/tables";
import { queryHref } from "../router";
import { firstRowsOf } from "../sql/names";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { Problem } from "../ui/Problem";
import { useAction } from "../useAction";
import { DeleteDialog, PurgeDialog, RebuildDialog, ResumeDialog } from "./dialogs";

interface Props {
  table: string;
  status: Status;
  onChange(): void;
  onReload(job: string): void;
  onRebuild(): void;
}

/** What can be done to a table. Whatever may lose something asks first. */
export function Actions({ table, status, onChange, onReload, onRebuild }: Props) {
  const action = useAction();
  const [asking, setAsking] = useState<"resume" | "rebuild" | "purge" | "delete" | undefined>(undefined);
  const halted = status.paused || status.stopped;
  const dialog = { table, onClose: () => setAsking(undefined), onDone: onChange };

  function toggleStream() {
    if (status.stopped && !status.postgres) setAsking("resume");
    else action.run(() => (halted ? resume(table, "lastConsumed") : pause(table)).then(onChange));
  }

  return (
    <>
      <div class="row table-actions" aria-busy={action.busy}>
        <a class="button primary" href={queryHref(firstRowsOf(table))}>
          <Icon name="terminal" />
          Query
        </a>
        {(status.topic || (status.postgres && (status.paused || !status.stopped))) && (
          <Button icon={halted ? "play" : "pause"} data-action="stream" title={status.postgres && `With every table of the mirror ${status.postgres.mirror}`} onClick={toggleStream}>
            {halted ? "Resume" : "Pause"}
          </Button>
        )}
        <Button icon="refresh" data-action="reload" title="Compute the derived columns of the stored rows again" onClick={() => action.run(() => startReload(table).then(onReload))}>
          Reload
        </Button>
        {(status.topic || status.postgres) && (
          <Button data-action="rebuild" aria-haspopup="dialog" onClick={() => setAsking("rebuild")}>
            Rebuild…
          </Button>
        )}
        <Button data-action="purge" aria-haspopup="dialog" onClick={() => setAsking("purge")}>
          Purge…
        </Button>
        <Button kind="danger" data-action="delete" aria-haspopup="dialog" onClick={() => setAsking("delete")}>
          Delete…
        </Button>
      </div>
      <Problem of={action} />
      {asking === "resume" && <ResumeDialog {...dialog} />}
      {asking === "rebuild" && <RebuildDialog {...dialog} status={status} onDone={onRebuild} />}
      {asking === "purge" && <PurgeDialog {...dialog} status={status} />}
      {asking === "delete" && <DeleteDialog {...dialog} status={status} />}
    </>
  );
}
