import { getJSON } from "./http";

/** What a query can read from. */
export interface Relation {
  name: string;
  isView: boolean;
}

export interface SqlFunction {
  name: string;
  kind: "scalar" | "aggregate" | "window";
  aliases: string[];
  signatures: string[];
  doc: string;
  example: string;
}

export async function listRelations(signal: AbortSignal): Promise<Relation[]> {
  const list = async (path: string) => (await getJSON<{ tables: string[] }>(path, signal)).tables;
  const all = await list("tables");
  const tables = new Set(await list("tables?views=false"));
  return all.map((name) => ({ name, isView: !tables.has(name) }));
}

export async function listFunctions(): Promise<SqlFunction[]> {
  return (await getJSON<{ functions: SqlFunction[] }>("functions")).functions;
}
