import { children, textOf } from "./json";

/** A value as the server wrote it, digit for digit, or null for NULL. */
export type Cell = string | null;

export interface Rows {
  columns: { name: string; type: string }[];
  rowCount: number;
  row(index: number): Cell[];
}

const numericTypes = new Set(["INT", "LONG", "FLOAT", "DOUBLE", "BIG_DECIMAL"]);

export function isNumeric(type: string): boolean {
  return numericTypes.has(type);
}

/** Reads the row whose array opens at `at`. */
export function cellsAt(json: Uint8Array, at: number): Cell[] {
  return Array.from(children(json, at), (extent) => {
    const text = textOf(json, extent);
    if (text === "null") return null;
    return text.startsWith('"') ? (JSON.parse(text) as string) : text;
  });
}

/** The columns' names, with a number after any that an earlier column has: id, id_2. */
export function distinctNames({ columns }: Rows): string[] {
  const given = new Set(columns.map(({ name }) => name));
  const used = new Set<string>();
  return columns.map(({ name }) => {
    let distinct = name;
    for (let n = 2; used.has(distinct) || (distinct !== name && given.has(distinct)); n++) distinct = `${name}_${n}`;
    used.add(distinct);
    return distinct;
  });
}
