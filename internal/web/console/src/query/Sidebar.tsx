import { useState } from "preact/hooks";
import type { Relation } from "../api/catalog";
import { Icon } from "../ui/Icon";
import { Tabs, type Tab } from "../ui/Tabs";
import { FunctionList } from "./FunctionList";
import type { Entry } from "./history";
import { HistoryList } from "./HistoryList";
import { SchemaList } from "./SchemaList";

type Section = "schema" | "functions" | "history";

const tabs: Tab<Section>[] = [
  { id: "schema", label: "Schema" },
  { id: "functions", label: "Functions" },
  { id: "history", label: "History" },
];

const hints: Record<Section, string> = { schema: "Find a table or column", functions: "Find a function", history: "Find a past query" };

interface Props {
  relations: Relation[] | undefined;
  history: Entry[];
  onClearHistory(): void;
  onRun(sql: string): void;
  onRecall(sql: string): void;
  onInsert(text: string): void;
}

/** The lists are long, so the Tab key stops at none of their lines but the first, and arrows move within. */
function moveFocus(event: KeyboardEvent) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const panel = event.currentTarget as HTMLElement;
  const lines = Array.from(panel.querySelectorAll<HTMLElement>("input, .line"));
  const from = lines.findLastIndex((line) => line === event.target || line.compareDocumentPosition(event.target as Node) & Node.DOCUMENT_POSITION_FOLLOWING);
  lines[from + step]?.focus();
  event.preventDefault();
}

export function Sidebar({ relations, history, onClearHistory, onRun, onRecall, onInsert }: Props) {
  const [section, setSection] = useState<Section>("schema");
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  return (
    <aside class="sidebar" aria-label="Tables, functions and history">
      <Tabs
        label="Sidebar"
        tabs={tabs}
        current={section}
        onPick={(picked) => {
          setSection(picked);
          setFilter("");
        }}
      />
      <div class="sidebar-panel" role="tabpanel" onKeyDown={moveFocus}>
        <label class="filter">
          <Icon name="search" />
          <input type="search" aria-label={hints[section]} placeholder={hints[section]} spellcheck={false} value={filter} onInput={({ currentTarget }) => setFilter(currentTarget.value)} />
        </label>
        <div key={section} class="sidebar-list">
          {section === "schema" && relations && <SchemaList relations={relations} wanted={wanted} onRun={onRun} onInsert={onInsert} />}
          {section === "functions" && <FunctionList wanted={wanted} />}
          {section === "history" && <HistoryList history={history} wanted={wanted} onRecall={onRecall} onClear={onClearHistory} />}
        </div>
      </div>
    </aside>
  );
}
