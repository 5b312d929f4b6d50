import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { conflict, statusOf } from "../api/http";
import { useAction } from "../useAction";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Problem } from "./Problem";

interface Props {
  title: string;
  verb: string;
  disabled?: boolean;
  /** The caller shows the outcome in its place. */
  staysOpen?: boolean;
  /** Offered beside a box to tick, once the server has refused the work without force. */
  override?: string;
  work(force: boolean): Promise<unknown>;
  onDone(): void;
  onClose(): void;
  children: ComponentChildren;
}

/** Asks before some work. It is open until the work is done, and shows why if it fails. */
export function Confirm({ title, verb, disabled, staysOpen, override, work, onDone, onClose, children }: Props) {
  const action = useAction();
  const form = useId();
  const [refused, setRefused] = useState(false);
  const [force, setForce] = useState(false);
  async function confirm() {
    try {
      await work(force);
    } catch (error) {
      if (statusOf(error) === conflict) setRefused(true);
      throw error;
    }
    onDone();
    if (!staysOpen) onClose();
  }
  function onSubmit(event: Event) {
    event.preventDefault();
    action.run(confirm);
  }
  const buttons = (
    <>
      <Button onClick={onClose}>{action.busy ? "Close" : "Cancel"}</Button>
      <Button type="submit" form={form} kind="primary" disabled={disabled} aria-busy={action.busy}>
        {action.busy ? "Working…" : verb}
      </Button>
    </>
  );
  return (
    <Dialog title={title} actions={buttons} onClose={onClose}>
      <form id={form} onSubmit={onSubmit}>
        {children}
        <Problem of={action} />
        {override && refused && (
          <label class="choice">
            <input type="checkbox" checked={force} onChange={() => setForce(!force)} />
            {override}
          </label>
        )}
      </form>
    </Dialog>
  );
}
