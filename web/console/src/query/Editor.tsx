import type { RefObject } from "preact";
import { useImperativeHandle, useLayoutEffect, useRef } from "preact/hooks";
import { recall, remember } from "../storage";

/** What the rest of the page may do to the editor. */
export interface EditorHandle {
  replace(sql: string): void;
  select(from: number, to: number): void;
}

interface Props {
  handle: RefObject<EditorHandle | null>;
  running: boolean;
  onRun(sql: string): void;
  onCancel(): void;
}

const shortcut = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl Enter";

export function Editor({ handle, running, onRun, onCancel }: Props) {
  const area = useRef<HTMLTextAreaElement>(null);

  function select(from: number, to: number) {
    area.current?.focus();
    area.current?.setSelectionRange(from, to);
  }

  function replace(sql: string) {
    select(0, area.current?.value.length ?? 0);
    // Unlike setting the value, this lets Undo bring back the query that was there.
    if (!document.execCommand("insertText", false, sql) && area.current) area.current.value = sql;
  }

  useImperativeHandle(handle, () => ({ replace, select }), []);
  useLayoutEffect(() => {
    if (area.current) area.current.value = recall("sql") ?? "";
    area.current?.focus();
  }, []);

  function run() {
    if (area.current?.value.trim()) onRun(area.current.value);
    else area.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") onCancel();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      run();
    }
  }

  return (
    <section class="editor" onKeyDown={onKeyDown}>
      <textarea
        id="sql"
        ref={area}
        aria-label="SQL"
        placeholder="SELECT status, count(*) FROM orders GROUP BY status"
        spellcheck={false}
        autocapitalize="off"
        autocomplete="off"
        onInput={(event) => remember("sql", event.currentTarget.value)}
      />
      <div class="actions">
        <button id="run" class="primary" aria-keyshortcuts="Control+Enter Meta+Enter" onClick={run}>
          Run <kbd aria-hidden>{shortcut}</kbd>
        </button>
        {running && (
          <button class="late" aria-keyshortcuts="Escape" onClick={onCancel}>
            Cancel <kbd aria-hidden>Esc</kbd>
          </button>
        )}
      </div>
    </section>
  );
}
