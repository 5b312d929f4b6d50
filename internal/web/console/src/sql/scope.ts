// Finds what a statement reads from, without parsing it: the statement is half written.

import { is, nameOf, type Token } from "./tokens";

/** Something in a FROM clause, or an entry of WITH. */
export interface Source {
  /** The name by which the statement knows it. */
  alias: string | undefined;
  /** The table, view or entry of WITH that it reads. */
  table?: string;
  /** The columns that a subquery names. */
  columns?: string[];
  /** What a star in that subquery stands for. */
  starOf?: Source[];
}

/** What can be named at one place in a statement. */
export interface Scope {
  /** The innermost query's come first. */
  sources: Source[];
  withEntries: Source[];
  /** The names that the innermost select list gives with AS. */
  aliases: string[];
  expectsTable: boolean;
}

/** A token, or what stands between parentheses. */
type Item = Token | Group;

interface Group {
  kind: "group";
  items: Item[];
  from: number;
  to: number;
}

const clauses = ["SELECT", "FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT"];
const setOperations = ["UNION", "INTERSECT", "EXCEPT", "MINUS"];

const tokenOf = (item: Item | undefined) => (item?.kind === "group" ? undefined : item);
const isAt = (items: Item[], i: number, ...texts: string[]) => is(tokenOf(items[i]), ...texts);
const nameAt = (items: Item[], i: number) => nameOf(tokenOf(items[i]));

function nest(tokens: Token[]): Item[] {
  const open: Group[] = [{ kind: "group", items: [], from: 0, to: Infinity }];
  for (const token of tokens) {
    if (is(token, "(", "[")) {
      const group: Group = { kind: "group", items: [], from: token.from, to: Infinity };
      open.at(-1)!.items.push(group);
      open.push(group);
    } else if (is(token, ")", "]") && open.length > 1) open.pop()!.to = token.to;
    else open.at(-1)!.items.push(token);
  }
  return open[0]!.items;
}

function split(items: Item[], ...separators: string[]): Item[][] {
  const parts: Item[][] = [[]];
  items.forEach((item, i) => (isAt(items, i, ...separators) ? parts.push([]) : parts.at(-1)!.push(item)));
  return parts;
}

function opensClause(items: Item[], i: number): boolean {
  const comparesForDistinct = isAt(items, i, "FROM") && isAt(items, i - 1, "DISTINCT") && isAt(items, i - 2, "IS", "NOT");
  const isQualified = isAt(items, i - 1, ".") && items[i - 1]!.to === items[i]!.from; // which "SELECT t. FROM" is not
  return isAt(items, i, ...clauses) && !isQualified && !comparesForDistinct;
}

/** Outside a query there are no clauses: FROM also stands in extract(DAY FROM t). */
function clause(query: Item[], word: string): Item[] {
  const start = query.findIndex((_, i) => isAt(query, i, word) && opensClause(query, i));
  if (start < 0 || !query.some((_, i) => isAt(query, i, "SELECT"))) return [];
  const end = query.findIndex((_, i) => i > start && opensClause(query, i));
  return query.slice(start + 1, end < 0 ? undefined : end);
}

/** The columns of a subquery, unless a list after its alias renames them. */
function derived(alias: string | undefined, body: Group, renaming: Item | undefined): Source {
  const query = split(body.items, ...setOperations)[0]!;
  const list = split(renaming?.kind === "group" ? renaming.items : clause(query, "SELECT"), ",");
  const hasStar = list.some((item) => isAt(item, item.length - 1, "*"));
  return { alias, columns: list.flatMap((item) => nameAt(item, item.length - 1) ?? []), starOf: hasStar ? sourcesOf(query) : [] };
}

function sourcesOf(query: Item[]): Source[] {
  return split(clause(query, "FROM"), ",", "JOIN").flatMap((items): Source[] => {
    let i = isAt(items, 0, "LATERAL", "UNNEST") ? 1 : 0;
    const first = items[i];
    const parts = [nameAt(items, i)];
    for (i++; isAt(items, i, "."); i += 2) parts.push(nameAt(items, i + 1));
    if (isAt(items, i, "WITH")) i += 2; // ORDINALITY
    if (isAt(items, i, "AS")) i++;
    const alias = nameAt(items, i);
    if (first?.kind === "group") return [derived(alias, first, items[i + 1])];
    return parts[0] === undefined ? [] : [{ alias: alias ?? parts.at(-1), table: parts.join(".") }];
  });
}

function withEntriesOf(items: Item[]): Source[] {
  return items.flatMap((body, i) => {
    if (body.kind !== "group" || !isAt(items, i - 1, "AS")) return [];
    const name = items[i - 2]?.kind === "group" ? i - 3 : i - 2;
    const isWindow = items.slice(0, name).some((_, j) => isAt(items, j, "WINDOW"));
    return isAt(items, name - 1, "WITH", ",") && !isWindow ? [derived(nameAt(items, name), body, items[i - 2])] : [];
  });
}

/** The tokens are one statement's, without comments. `at` is where the name that is being typed begins. */
export function scopeAt(tokens: Token[], at: number): Scope {
  const scope: Scope = { sources: [], withEntries: [], aliases: [], expectsTable: false };
  for (let items: Item[] | undefined = nest(tokens); items; ) {
    const level: Item[] = items;
    const earlier = level.filter(({ from }) => from < at);
    const query = split(level, ...setOperations)[split(earlier, ...setOperations).length - 1]!;
    const list = clause(query, "SELECT");
    scope.sources.unshift(...sourcesOf(query));
    scope.withEntries.push(...withEntriesOf(level.filter(({ to }) => to <= at)));
    if (list.length > 0) scope.aliases = list.flatMap((item, i) => (isAt(list, i - 1, "AS") && item.to < at && nameAt(list, i)) || []);

    const last = earlier.length - 1;
    const opener = earlier.findLastIndex((_, i) => opensClause(earlier, i));
    const inFrom = isAt(earlier, opener, "FROM") && earlier.some((_, i) => isAt(earlier, i, "SELECT"));
    scope.expectsTable = (inFrom && (last === opener || isAt(earlier, last, "JOIN", ","))) || (last === 0 && isAt(earlier, 0, "DESCRIBE", "DESC"));

    const inner = earlier[last];
    items = inner?.kind === "group" && inner.to > at ? inner.items : undefined;
  }
  return scope;
}
