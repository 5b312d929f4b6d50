import { listFunctions, type SqlFunction } from "../api/catalog";
import { getColumns, type Column } from "../api/configs";

/** Long enough to spare the server a request for each letter typed, and short enough for a new column to show. */
const freshMs = 4000;

const columns = new Map<string, { at: number; loaded: Promise<Column[]> }>();
let functions: Promise<SqlFunction[]> | undefined;

export function recentColumns(table: string): Promise<Column[]> {
  let entry = columns.get(table);
  if (!entry || Date.now() - entry.at > freshMs) {
    entry = { at: Date.now(), loaded: getColumns(table, AbortSignal.timeout(10_000)) };
    columns.set(table, entry);
  }
  return entry.loaded;
}

/** They are loaded once, or until that has worked. */
export function allFunctions(): Promise<SqlFunction[]> {
  return (functions ??= listFunctions().catch((error: unknown) => {
    functions = undefined;
    throw error;
  }));
}
