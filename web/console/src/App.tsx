import { useRef } from "preact/hooks";
import { listTables } from "./api/tables";
import { FirstSteps } from "./FirstSteps";
import { Editor, type EditorHandle } from "./query/Editor";
import { Outcome } from "./query/Outcome";
import { useQuery } from "./query/useQuery";
import { TableList } from "./tables/TableList";
import { ThemeButton } from "./ThemeButton";
import { usePoll } from "./usePoll";

export function App() {
  const tables = usePoll(listTables, []);
  const query = useQuery();
  const editor = useRef<EditorHandle>(null);

  function preview(table: string) {
    const sql = `SELECT *\nFROM "${table.replaceAll('"', '""')}"\nLIMIT 100`;
    editor.current?.replace(sql);
    query.run(sql);
  }

  return (
    <>
      <header class="bar">
        <img src="console/icon.svg" alt="" width={22} height={22} />
        <h1>Gamay</h1>
        <p class="offline" role="status">
          {tables.error}
        </p>
        <ThemeButton />
      </header>
      <TableList names={tables.value} onPick={preview} />
      <main>
        <Editor handle={editor} running={query.running} onRun={query.run} onCancel={query.cancel} />
        {query.outcome ? (
          <Outcome key={query.outcome.id} outcome={query.outcome} stale={query.running} editor={editor} />
        ) : (
          tables.value && <FirstSteps hasTables={tables.value.length > 0} />
        )}
      </main>
    </>
  );
}
