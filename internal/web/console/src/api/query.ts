import { letPageDraw } from "../turn";
import { request, withJson } from "./http";
import { children, member, textOf } from "./json";
import { cellsAt, type Rows } from "./rows";

export interface Result extends Rows {
  /** A row's values as JSON, exactly as the server wrote them. */
  rowAsJson(index: number): string[];
  timeMs: number;
  rowsScanned: number;
  rowsInTable: number;
}

/** Pinot's response, less its rows. */
interface Envelope {
  resultTable?: { dataSchema: { columnNames: string[]; columnDataTypes: string[] } };
  exceptions: { message: string }[];
  timeUsedMs: number;
  numDocsScanned: number;
  totalDocs: number;
}

/** How much of an answer is read before the page gets a turn. */
const sliceBytes = 2 << 20;

/**
 * Runs SQL. A query that fails is an Error with the server's message. With readOnly it is sent by GET, on which the
 * server refuses a statement that changes anything.
 */
export async function runQuery(sql: string, signal: AbortSignal, readOnly = false): Promise<Result> {
  const response = await (readOnly
    ? request(`query/sql?${new URLSearchParams({ sql })}`, { signal })
    : request("query/sql", withJson("POST", JSON.stringify({ sql }), signal)));
  const json = new Uint8Array(await response.arrayBuffer());

  const { starts, end } = await locateRows(json, signal);
  const envelope = JSON.parse(textOf(json, [0, starts[0] ?? end]) + textOf(json, [end, json.length])) as Envelope;
  if (!envelope.resultTable || envelope.exceptions.length > 0) {
    throw new Error(envelope.exceptions.map(({ message }) => message).join("\n"));
  }
  const { columnNames, columnDataTypes } = envelope.resultTable.dataSchema;
  return {
    columns: columnNames.map((name, i) => ({ name, type: columnDataTypes[i] ?? "" })),
    rowCount: starts.length,
    row: (index) => cellsAt(json, starts[index] ?? end),
    rowAsJson: (index) => Array.from(children(json, starts[index] ?? end), (extent) => textOf(json, extent)),
    timeMs: envelope.timeUsedMs,
    rowsScanned: envelope.numDocsScanned,
    rowsInTable: envelope.totalDocs,
  };
}

/** Returns where each row begins, and where the last one ends. */
async function locateRows(json: Uint8Array, signal: AbortSignal): Promise<{ starts: number[]; end: number }> {
  const table = member(json, 0, "resultTable");
  const rows = table && member(json, table, "rows");
  const starts: number[] = [];
  let end = 0;
  let pausedAt = 0;
  for (const [from, to] of rows ? children(json, rows) : []) {
    starts.push(from);
    end = to;
    if (end - pausedAt > sliceBytes) {
      pausedAt = end;
      await letPageDraw();
      signal.throwIfAborted();
    }
  }
  return { starts, end };
}
