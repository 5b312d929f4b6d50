import { is, tokenize, withoutComments, type Token } from "./tokens";

/** Offsets into a text, in UTF-16 units. */
export interface Range {
  from: number;
  to: number;
}

/** Cuts a script at its semicolons, which are left out. A statement keeps the SETs and the comments before it. */
export function splitStatements(script: string): Range[] {
  const statements: Range[] = [];
  let open: Range | undefined;
  let first: Token | undefined; // since the last semicolon
  let ended = -1;
  for (const token of tokenize(script)) {
    if (is(token, ";")) {
      if (open && first && !is(first, "SET")) {
        statements.push(open);
        open = undefined;
      }
      [first, ended] = [undefined, token.to];
    } else if (token.kind !== "comment") {
      first ??= token;
      open = { from: open?.from ?? token.from, to: token.to };
    } else if (ended < 0 || script.slice(ended, token.from).includes("\n")) {
      open ??= { from: token.from, to: token.from };
    }
  }
  return open && open.to > open.from ? [...statements, open] : statements;
}

/** The statement that a cursor is in, or on the last line of; else the next one; else the last. */
export function statementAt(script: string, statements: Range[], cursor: number): Range | undefined {
  const before = statements.findLast(({ from }) => from <= cursor);
  if (before && !script.slice(before.to, cursor).includes("\n")) return before;
  const isUnfinished = before && !tokenize(script.slice(before.to, cursor)).some((token) => is(token, ";"));
  return isUnfinished ? before : (statements.find(({ from }) => from > cursor) ?? before);
}

/** The first token after the SETs. */
function commandOf(sql: string): Token | undefined {
  let inSetting = false;
  for (const token of withoutComments(tokenize(sql))) {
    if (is(token, ";")) inSetting = false;
    else if (is(token, "SET")) inSetting = true;
    else if (!inSetting) return token;
  }
  return undefined;
}

/** Whether SQL is one statement of a kind that is known to change nothing. */
export function onlyReads(sql: string): boolean {
  return splitStatements(sql).length === 1 && (hasPlan(sql) || is(commandOf(sql), "EXPLAIN", "SHOW", "DESCRIBE", "DESC"));
}

export function hasPlan(sql: string): boolean {
  return is(commandOf(sql), "SELECT", "WITH", "VALUES", "(");
}

export function isExplain(sql: string): boolean {
  return is(commandOf(sql), "EXPLAIN");
}

const analyze = "EXPLAIN ANALYZE ";

/** The statement that runs a query for its plan and timings, and the way back from an offset in it to one in the query. */
export function analyzing(sql: string): { sql: string; original(offset: number): number } {
  const at = commandOf(sql)?.from ?? 0;
  return {
    sql: sql.slice(0, at) + analyze + sql.slice(at),
    original: (offset) => (offset < at ? offset : Math.max(at, offset - analyze.length)),
  };
}

/** Reads the "line L:C: " with which an error begins. The server counts characters, and JavaScript UTF-16 units. */
export function offsetOfError(message: string, sql: string): number | undefined {
  const [, line, column] = (/^line (\d+):(\d+): /.exec(message) ?? []).map(Number);
  const lines = sql.split("\n");
  if (!line || !column || line > lines.length) return undefined;
  const before = Array.from(lines[line - 1]!).slice(0, column - 1);
  return lines.slice(0, line - 1).reduce((offset, earlier) => offset + earlier.length + 1, before.join("").length);
}

/** The token at an offset, with the rest of its dotted name. At the end of the text it is the last token. */
export function wordAt(sql: string, offset: number): Range {
  const tokens = tokenize(sql);
  const found = tokens.findIndex(({ to }) => to > offset);
  const first = found < 0 ? tokens.length - 1 : found;
  let last = first;
  while (is(tokens[last + 1], ".") && tokens[last + 2]?.from === tokens[last + 1]!.to) last += 2;
  const from = tokens[first]?.from ?? 0;
  const lineEnd = sql.indexOf("\n", from);
  return { from, to: Math.min(tokens[last]?.to ?? 0, lineEnd < 0 ? sql.length : lineEnd) };
}
