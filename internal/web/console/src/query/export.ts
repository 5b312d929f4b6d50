import type { Result } from "../api/query";
import { distinctNames } from "../api/rows";
import { letPageDraw } from "../turn";
import { delimited } from "../ui/delimited";

export type Format = "csv" | "json";

/** How much text is written before the page gets a turn. */
const sliceCharacters = 1 << 20;

/** An array with an object for each row, whose values are the server's own digits. */
function* json(result: Result): Generator<string> {
  const keys = distinctNames(result).map((name) => JSON.stringify(name));
  yield "[";
  for (let i = 0; i < result.rowCount; i++) {
    const members = result.rowAsJson(i).map((value, column) => `${keys[column]}:${value}`);
    yield `${i > 0 ? "," : ""}\n{${members.join(",")}}`;
  }
  yield "\n]\n";
}

/** Has the browser save a whole result as a file. */
export async function save(result: Result, format: Format): Promise<void> {
  const parts: Blob[] = [];
  let text = format === "csv" ? "\ufeff" : ""; // without this mark, Excel does not read the file as UTF-8
  for (const piece of format === "csv" ? delimited(result, ",", true) : json(result)) {
    text += piece;
    if (text.length < sliceCharacters) continue;
    parts.push(new Blob([text]));
    text = "";
    await letPageDraw();
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([...parts, text], { type: format === "csv" ? "text/csv" : "application/json" }));
  link.download = `gamay-${new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
