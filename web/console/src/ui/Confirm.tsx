import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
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
  work(): Promise<unknown>;
  onDone(): void;
  onClose(): void;
  children: ComponentChildren;
}

/** Asks before some work. It is open until the work is done, and shows why if it fails. */
export function Confirm({ title, verb, disabled, staysOpen, work, onDone, onClose, children }: Props) {
  const action = useAction();
  const form = useId();
  async function confirm() {
    await work();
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
      </form>
      <Problem of={action} />
    </Dialog>
  );
}
