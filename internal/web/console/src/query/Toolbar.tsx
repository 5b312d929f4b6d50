import { Button, CopyButton, IconButton } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { refreshChoices } from "./link";
import type { Query } from "./useQuery";

export const commandKey = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

interface Props {
  query: Query;
  hasSelection: boolean;
  hasText: boolean;
  sidebarOpen: boolean;
  onSidebar(): void;
  onRun(analyze: boolean): void;
  link(): string;
}

export function Toolbar({ query, hasSelection, hasText, sidebarOpen, onSidebar, onRun, link }: Props) {
  return (
    <div class="toolbar">
      <IconButton id="sidebar" icon="sidebar" label="Tables, functions and history" aria-expanded={sidebarOpen} onClick={onSidebar} />
      <Button id="run" kind="primary" icon="play" title={`${commandKey} Enter`} aria-keyshortcuts="Control+Enter Meta+Enter" onClick={() => onRun(false)}>
        {hasSelection ? "Run selection" : "Run"}
      </Button>
      <Button id="explain" kind="plain" icon="plan" title={`Run it for its plan and timings (${commandKey} Shift Enter)`} onClick={() => onRun(true)}>
        <span class="label">Explain</span>
      </Button>
      {query.running && (
        <Button id="cancel" class="late" icon="stop" title="Esc" aria-keyshortcuts="Escape" onClick={query.cancel}>
          Cancel
        </Button>
      )}
      <span class="spacer" />
      <label class={query.refreshSeconds > 0 ? "refresh on" : "refresh"} title="Run the last query again and again">
        <Icon name="refresh" />
        <select id="refresh" aria-label="Refresh" value={query.refreshSeconds} onChange={({ currentTarget }) => query.setRefreshSeconds(Number(currentTarget.value))}>
          <option value={0}>No refresh</option>
          {refreshChoices.map((seconds) => (
            <option value={seconds}>Every {seconds} s</option>
          ))}
        </select>
      </label>
      <CopyButton id="share" icon="link" title="Copy a link that opens this query" disabled={!hasText} text={link}>
        Copy link
      </CopyButton>
    </div>
  );
}
