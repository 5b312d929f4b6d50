import { listTables } from "../api/tables";
import { navigate, queryHref } from "../router";
import { quoteName } from "../sql/names";
import { usePoll } from "../usePoll";
import { TableList } from "./TableList";

/** The path is what follows #/tables. */
export function TablesPage(_: { path: string[] }) {
  const tables = usePoll(listTables, []);
  return <TableList names={tables.value} onPick={(table) => navigate(queryHref(`SELECT * FROM ${quoteName(table)} LIMIT 100`))} />;
}
