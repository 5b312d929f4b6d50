import type { Cell, Rows } from "../api/rows";

const number = /^-?\d+(\.\d+)?([eE][-+]?\d+)?$/;

/** What a spreadsheet may take for a formula, also after blanks and in the full-width forms that some locales accept. */
const formula = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/;

/** Any of these may be read as a separator, and what follows it as the start of a cell. */
const needsQuotes = /[",;\t\r\n]|^\s|\s$|^$/;

/** NULL is an empty field, and empty text a quoted one. */
function field(cell: Cell): string {
  if (cell === null) return "";
  const text = formula.test(cell) && !number.test(cell) ? `'${cell}` : cell;
  return needsQuotes.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Yields lines of CSV, or of tab-separated text, in which no value can become a formula. */
export function* delimited({ columns, rowCount, row }: Rows, separator: "," | "\t", withNames: boolean): Generator<string> {
  const line = (cells: Cell[]) => cells.map(field).join(separator) + (separator === "," ? "\r\n" : "\n");
  if (withNames) yield line(columns.map(({ name }) => name));
  for (let i = 0; i < rowCount; i++) yield line(row(i));
}
