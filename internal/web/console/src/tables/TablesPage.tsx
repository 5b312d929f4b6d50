import { TableList } from "./TableList";
import { TablePage } from "./TablePage";

/** The path is what follows #/tables: nothing, or a table's name and perhaps one of its tabs. */
export function TablesPage({ path: [table, tab] }: { path: string[] }) {
  return table === undefined ? <TableList /> : <TablePage key={table} table={table} tab={tab} />;
}
