import { closeCompletion } from "@codemirror/autocomplete";
import { Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Relation } from "../api/catalog";
import { href } from "../router";
import { onlyReads, type Range } from "../sql/statements";
import { recall, remember } from "../storage";
import { CodeEditor } from "../ui/CodeEditor";
import { Empty } from "../ui/Empty";
import { completion } from "./completion";
import { FirstSteps } from "./FirstSteps";
import { linkTo, readLink } from "./link";
import { Results } from "./Results";
import { bringUp, chosen, find, script } from "./script";
import { Sidebar } from "./Sidebar";
import { Splitter } from "./Splitter";
import { Toolbar } from "./Toolbar";
import { useAutoRefresh } from "./useAutoRefresh";
import { givesPlan, type Query } from "./useQuery";
import { Welcome } from "./Welcome";

/** Where the sidebar lies over the page, as in query.css. */
const narrow = matchMedia("(width < 52rem)");

interface Props {
  query: Query;
  /** Undefined until the server has answered. */
  relations: Relation[] | undefined;
  params: URLSearchParams;
}

export function QueryPage({ query, relations, params }: Props) {
  const { outcome } = query;
  const editor = useRef<EditorView>(null);
  const [draft] = useState(() => recall("sql") ?? "");
  const [hasText, setHasText] = useState(draft.trim() !== "");
  const [hasSelection, setHasSelection] = useState(false);
  const [height, setHeight] = useState(() => Number(recall("editorHeight")) || 190);
  const [sidebarOpen, setSidebarOpen] = useState(() => !narrow.matches && recall("sidebar") !== "closed");
  const [heldBack, setHeldBack] = useState(false);
  useAutoRefresh(query);

  function run(analyze: boolean): true {
    const view = editor.current!;
    const statement = chosen(view.state);
    closeCompletion(view);
    if (statement) void query.run({ ...statement, analyze });
    else view.focus();
    return true;
  }

  const latest = useRef({ run, relations });
  latest.current = { run, relations };
  const extensions = useMemo(
    () => [
      Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => latest.current.run(false), shift: () => latest.current.run(true) }])),
      script,
      completion(() => latest.current.relations ?? []),
      EditorView.updateListener.of(({ state }) => setHasSelection(!state.selection.main.empty)),
    ],
    [],
  );

  useLayoutEffect(() => {
    const view = editor.current!;
    view.dispatch({ selection: { anchor: view.state.doc.length }, scrollIntoView: true });
    view.focus();
  }, []);

  useEffect(() => {
    const shared = readLink(params);
    if (!shared) return;
    location.replace(href("query")); // so that Back and Reload do not run it again
    const statement = bringUp(editor.current!, shared.sql);
    const harmless = onlyReads(statement.sql);
    setHeldBack(!harmless);
    query.clear();
    if (!harmless) return;
    query.setChart(shared.chart);
    query.setRefreshSeconds(shared.refreshSeconds);
    void query.run({ ...statement, analyze: shared.view === "plan", fromLink: true }, shared.view);
  }, [params]);

  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      if (event.key === "Escape" && query.running) query.cancel();
      if (event.defaultPrevented || event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      run(event.shiftKey);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [query.running]);

  const marks = useMemo(() => {
    const place = outcome?.failure?.place;
    const at = place && find(editor.current?.state.doc.toString() ?? draft, outcome.request);
    return place && at !== undefined && !query.running ? [{ from: at + place.from, to: at + place.to, message: outcome.failure!.message }] : [];
  }, [outcome, query.running]);

  function show(place: Range) {
    const view = editor.current!;
    const at = find(view.state.doc.toString(), outcome!.request) ?? bringUp(view, outcome!.request.sql).from;
    view.dispatch({ selection: { anchor: at + place.from, head: Math.min(at + place.to, view.state.doc.length) }, scrollIntoView: true });
    view.focus();
  }

  /** A link shows what the sender sees, if that came from the same statement. */
  function link(): string {
    const sql = chosen(editor.current!.state)?.sql ?? "";
    const isShown = outcome?.request.sql === sql;
    const view = !isShown ? "rows" : givesPlan(outcome.request) ? "plan" : query.view;
    return linkTo({ sql, view, chart: query.chart, refreshSeconds: isShown ? query.refreshSeconds : 0 });
  }

  function fromSidebar(act: (view: EditorView) => void) {
    act(editor.current!);
    if (narrow.matches) setSidebarOpen(false);
  }

  function toggleSidebar() {
    setSidebarOpen(!sidebarOpen);
    if (!narrow.matches) remember("sidebar", sidebarOpen ? "closed" : "open");
  }

  return (
    <div class="query-page">
      {sidebarOpen && (
        <Sidebar
          relations={relations}
          history={query.history}
          onClearHistory={query.clearHistory}
          onRun={(sql) => fromSidebar((view) => void query.run(bringUp(view, sql), "rows"))}
          onRecall={(sql) => fromSidebar((view) => (bringUp(view, sql), view.focus()))}
          onInsert={(text) => fromSidebar((view) => (view.dispatch(view.state.replaceSelection(text)), view.focus()))}
        />
      )}
      <div class="workspace">
        <Toolbar query={query} hasSelection={hasSelection} hasText={hasText} sidebarOpen={sidebarOpen} onSidebar={toggleSidebar} onRun={run} link={link} />
        <div class="sql-pane" style={{ height: `${height}px` }}>
          <CodeEditor
            id="sql"
            language="sql"
            label="SQL"
            hint="Write SQL here"
            value={draft}
            marks={marks}
            view={editor}
            extensions={extensions}
            onChange={(text) => {
              remember("sql", text);
              setHasText(text.trim() !== "");
            }}
          />
        </div>
        <Splitter
          height={height}
          onResize={(to) => {
            setHeight(to);
            remember("editorHeight", String(to));
          }}
        />
        <div class={query.running ? "progress on" : "progress"} />
        {outcome ? (
          <Results query={query} outcome={outcome} onShow={show} />
        ) : heldBack ? (
          <Empty icon="lock" title="This link was not run">
            <p>A link runs only if it is one statement that just reads. This one is in the editor: read it, and run it if you mean to.</p>
          </Empty>
        ) : (
          relations && !query.running && (relations.length > 0 ? <Welcome /> : <FirstSteps />)
        )}
      </div>
    </div>
  );
}
