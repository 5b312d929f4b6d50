import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "./Button";

interface Props {
  title: string;
  /** The buttons at its foot. */
  actions?: ComponentChildren;
  /** Escape or the close button was pressed. The caller then stops drawing it. */
  onClose(): void;
  children: ComponentChildren;
}

/** A modal dialog, open for as long as it is drawn. Focus goes to a child with autofocus, and comes back afterwards. */
export function Dialog({ title, actions, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement as HTMLElement | null];
    element?.showModal();
    return () => queueMicrotask(() => opener?.focus()); // once it has left the page
  }, []);
  return (
    <dialog ref={dialog} class="dialog" aria-labelledby={titleId} onClose={onClose}>
      <header>
        <h2 id={titleId}>{title}</h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </header>
      <div class="dialog-body">{children}</div>
      {actions && <footer>{actions}</footer>}
    </dialog>
  );
}
