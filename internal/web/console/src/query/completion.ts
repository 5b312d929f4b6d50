import { acceptCompletion, autocompletion, insertCompletionText, selectedCompletion } from "@codemirror/autocomplete";
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { Prec, type Extension } from "@codemirror/state";
import { keymap, type EditorView } from "@codemirror/view";
import { h, render } from "preact";
import type { Relation, SqlFunction } from "../api/catalog";
import { inQuotes, isReserved, keywords, quoteName, typeNames } from "../sql/names";
import { scopeAt, type Scope, type Source } from "../sql/scope";
import { is, nameOf, tokenize, withoutComments, type Token } from "../sql/tokens";
import { allFunctions, recentColumns } from "./catalogCache";
import { FunctionDoc } from "./FunctionDoc";

/** Something that SQL calls by name. */
interface Named {
  name: string;
  detail: string;
  /** The source to put before a column that several have. */
  qualifier?: string | undefined;
}

const phrases = ["GROUP BY", "ORDER BY", "PARTITION BY", "LEFT JOIN", "IS NULL", "IS NOT NULL", "SHOW TABLES", "EXPLAIN ANALYZE"];
const keywordOptions = [...phrases, ...keywords.filter((word) => !phrases.includes(`${word} BY`))].map((label): Completion => ({ label, boost: 1 }));
const typeOptions = typeNames.map((label): Completion => ({ label, detail: "type", boost: -2 }));

const same = (a: string | undefined, b: string | undefined) => a?.toLowerCase() === b?.toLowerCase();

/** Completes the names of tables, columns and functions. Tab accepts, and so does Enter unless the word is complete. */
export function completion(relations: () => Relation[]): Extension {
  return [
    Prec.highest(keymap.of([{ key: "Tab", run: acceptCompletion }, { key: "Enter", run: newLineAfterWholeWord }])),
    autocompletion({ override: [(context) => complete(context, relations())], icons: false, interactionDelay: 0 }),
  ];
}

function newLineAfterWholeWord(view: EditorView): boolean {
  const { head } = view.state.selection.main;
  const word = view.state.wordAt(head);
  if (!word || !same(selectedCompletion(view.state)?.label, view.state.sliceDoc(word.from, head))) return false;
  view.dispatch(view.state.replaceSelection("\n" + /^\s*/.exec(view.state.doc.lineAt(head).text)![0]), { scrollIntoView: true });
  return true;
}

async function complete({ state, pos, explicit }: CompletionContext, relations: Relation[]): Promise<CompletionResult | null> {
  const all = tokenize(state.doc.toString());
  const touched = all.find(({ from, to }) => from < pos && pos <= to);
  if (touched && ["comment", "string", "number"].includes(touched.kind)) return null;
  const typed = touched?.kind === "symbol" ? undefined : touched;
  const isQuoted = typed?.kind === "quoted";
  if (isQuoted && pos === typed.to && /^(["`]).*\1$/s.test(typed.text)) return null;

  const start = typed?.from ?? pos;
  const tokens = statementAround(withoutComments(all), start);
  const before = tokens.filter(({ to }) => to <= start);
  const qualifiers: Token[] = [];
  while (is(before.at(-1), ".") && nameOf(before.at(-2)) !== undefined) qualifiers.unshift(before.splice(-2)[0]!);
  const qualifier = qualifiers.map(nameOf).join(".");
  const scope = scopeAt(tokens, qualifiers[0]?.from ?? start);
  const justAfterFrom = scope.expectsTable && is(before.at(-1), "FROM", "JOIN") && state.sliceDoc(before.at(-1)!.to, pos) === " ";
  if (!typed && !explicit && !qualifier && !justAfterFrom) return null;

  const underscored = state.sliceDoc(start, pos).includes("_");
  const offer = (names: Named[], others: Completion[] = []): CompletionResult => ({
    from: isQuoted ? start + 1 : start,
    options: [...names.map((name) => nameOption(name, isQuoted)), ...(isQuoted ? [] : others)],
    validFor: isQuoted ? /^[^"`]*$/ : (text) => /^[\p{L}\p{Nd}_$]+$/u.test(text) && text.includes("_") === underscored,
  });
  const columns = (source: Source) => columnsOfSource(source, scope, relations);

  if (scope.expectsTable) return offer(tables(scope, relations, qualifier));
  if (qualifier) {
    const source = scope.sources.find(({ alias, table }) => same(alias, qualifier) || same(table, qualifier));
    return offer(await columns(source ?? { alias: undefined, table: qualifier }));
  }
  const previous = before.at(-1);
  if (is(previous, "::")) return offer([], typeOptions);
  if (is(previous, "AS")) return explicit ? offer([], typeOptions) : null;
  if (!previous || is(previous, ")", "]") || endsOperand(previous)) {
    return explicit || pos - start > 1 ? offer([], keywordOptions) : null; // one letter is more likely an alias
  }

  const [functions, ...lists] = await Promise.all([allFunctions().catch(() => []), ...scope.sources.map(columns)]);
  const uses = new Map<string, number>();
  for (const { name } of lists.flat()) uses.set(name.toLowerCase(), (uses.get(name.toLowerCase()) ?? 0) + 1);
  const names = scope.sources.flatMap(({ alias, table }, i): Named[] => [
    ...lists[i]!.map((column) => (uses.get(column.name.toLowerCase())! > 1 ? { ...column, qualifier: alias } : column)),
    ...(alias !== undefined && (scope.sources.length > 1 || alias !== table) ? [{ name: alias, detail: table ?? "subquery" }] : []),
  ]);
  const aliases = scope.aliases.map((name) => ({ name, detail: "alias" }));
  return offer([...names, ...aliases], [...keywordOptions, ...functions.flatMap((declared) => functionOptions(declared, underscored))]);
}

function statementAround(tokens: Token[], at: number): Token[] {
  const end = tokens.findIndex((token) => token.from >= at && is(token, ";"));
  return tokens.slice(tokens.findLastIndex((token) => token.from < at && is(token, ";")) + 1, end < 0 ? undefined : end);
}

function endsOperand(token: Token): boolean {
  if (token.kind !== "word") return token.kind !== "symbol";
  return is(token, "END", "NULL", "TRUE", "FALSE", "GROUP", "ORDER") || !(isReserved(token.text) || is(token, "BY"));
}

/** With a qualifier, the tables of that database. */
function tables(scope: Scope, relations: Relation[], qualifier: string): Named[] {
  const prefix = qualifier && `${qualifier}.`;
  return [
    ...scope.withEntries.flatMap(({ alias }) => (alias === undefined ? [] : [{ name: alias, detail: "with" }])),
    ...relations.map(({ name, isView }) => ({ name, detail: isView ? "view" : "table" })),
  ].flatMap(({ name, detail }) => (same(name.slice(0, prefix.length), prefix) ? [{ name: name.slice(prefix.length), detail }] : []));
}

async function columnsOfSource(source: Source, scope: Scope, relations: Relation[]): Promise<Named[]> {
  if (source.table === undefined) {
    const starred = await Promise.all((source.starOf ?? []).map((inner) => columnsOfSource(inner, scope, relations)));
    return [...(source.columns ?? []).map((name) => ({ name, detail: "column" })), ...starred.flat()];
  }
  const entry = scope.withEntries.findIndex(({ alias }) => same(alias, source.table));
  if (entry >= 0) return columnsOfSource(scope.withEntries[entry]!, { ...scope, withEntries: scope.withEntries.slice(0, entry) }, relations);
  const table = relations.find(({ name }) => same(name, source.table?.replace(/_(REALTIME|OFFLINE)$/i, "")));
  const columns = table ? await recentColumns(table.name).catch(() => []) : [];
  return columns.map(({ name, type }) => ({ name, detail: type }));
}

function nameOption({ name, detail, qualifier }: Named, isQuoted: boolean): Completion {
  const text = (qualifier === undefined ? "" : `${quoteName(qualifier)}.`) + (isQuoted ? inQuotes(name) : quoteName(name));
  function replaceQuoted(view: EditorView, _: Completion, from: number, to: number) {
    const isClosed = view.state.sliceDoc(to, to + 1) === view.state.sliceDoc(from - 1, from);
    view.dispatch(insertCompletionText(view.state, text, from - 1, isClosed ? to + 1 : to));
  }
  return { label: name, detail: qualifier === undefined ? detail : `${qualifier} · ${detail}`, boost: 50, apply: isQuoted ? replaceQuoted : text };
}

/** The server passes over underscores in the name of a function, so who types date_t is offered date_trunc. */
function functionOptions(declared: SqlFunction, underscored: boolean): Completion[] {
  function info() {
    const box = document.createElement("div");
    render(h(FunctionDoc, { declared }), box);
    return box;
  }
  function apply(view: EditorView, { label }: Completion, from: number, to: number) {
    const insert = view.state.sliceDoc(to, to + 1) === "(" ? label : `${label}()`;
    const takesNothing = declared.signatures.every((signature) => signature.includes("()"));
    view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + (takesNothing ? insert.length : label.length + 1) }, userEvent: "input.complete" });
  }
  const boost = declared.kind === "aggregate" ? 0 : -1;
  const spell = (name: string) => (underscored ? name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase() : name);
  return Array.from(new Set([declared.name, ...declared.aliases].map(spell)), (label) => ({ label, detail: declared.kind === "scalar" ? "function" : declared.kind, boost: boost - label.length / 2, info, apply }));
}
