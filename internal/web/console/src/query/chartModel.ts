// Turns rows into the series of a chart. Nothing is summed: each row is one point or bar.

import { distinctNames, isNumeric, type Cell, type Rows } from "../api/rows";
import { count, counted } from "../format";
import { seriesColors, type ChartData } from "../ui/chartOptions";

/** What the user has picked, by column name. The rest is guessed. An empty `by` is no column. */
export interface ChartChoice {
  kind?: "line" | "bar" | undefined;
  x?: string | undefined;
  y?: string[] | undefined;
  by?: string | undefined;
}

/** By position. `by` gives each of its values a series, and is -1 for none. */
export interface ChartColumns {
  kind: "line" | "bar";
  x: number;
  y: number[];
  by: number;
}

const mostRows = 200_000;
const mostCategories = 1000;
export const mostSeries = seriesColors.length;

/** Pinot's time functions give a LONG of milliseconds. One between 2001 and 2096 is taken for a time. */
function isTime(type: string, cells: Cell[]): boolean {
  const values = cells.filter((cell) => cell !== null).map(Number);
  return type === "TIMESTAMP" || (type === "LONG" && values.length > 0 && values.every((ms) => ms >= 1e12 && ms < 4e12));
}

function sampleOf(rows: Rows): (column: number) => Cell[] {
  const sample = Array.from({ length: Math.min(rows.rowCount, 200) }, (_, i) => rows.row(i));
  return (column) => sample.map((row) => row[column] ?? null);
}

export function chooseColumns(rows: Rows, choice: ChartChoice): ChartColumns {
  const names = distinctNames(rows);
  const cells = sampleOf(rows);
  const all = Array.from(names.keys());
  const times = all.filter((i) => isTime(rows.columns[i]!.type, cells(i)));
  const numbers = all.filter((i) => isNumeric(rows.columns[i]!.type));
  const labels = all.filter((i) => !times.includes(i) && !numbers.includes(i));
  const named = (name: string | undefined) => all.find((i) => names[i] === name);

  const x = named(choice.x) ?? times[0] ?? labels[0] ?? 0;
  const measures = numbers.filter((i) => i !== x && !times.includes(i) && !/(^|_)id$/i.test(names[i]!));
  const size = (i: number) => Math.max(...cells(i).map((cell) => Math.abs(Number(cell)) || 0));
  const sharesAxis = (i: number) => size(i) <= 20 * size(measures[0]!) && size(measures[0]!) <= 20 * size(i);
  const picked = numbers.filter((i) => choice.y?.includes(names[i]!));
  const y = [picked, measures.filter(sharesAxis), numbers.slice(-1)].find(({ length }) => length > 0) ?? [];

  const isKey = (...columns: number[]) => new Set(cells(x).map((_, row) => JSON.stringify(columns.map((i) => cells(i)[row])))).size === cells(x).length;
  const guessedBy = labels.length <= 2 && !isKey(x) ? labels.find((i) => i !== x && isKey(x, i)) : undefined;
  const by = choice.by === "" ? undefined : (named(choice.by) ?? guessedBy);
  return { kind: choice.kind ?? (labels.includes(x) ? "bar" : "line"), x, y: y.slice(0, mostSeries), by: by === undefined || by === x ? -1 : by };
}

function numberOf(cell: Cell | undefined): number | null {
  return cell !== null && Number.isFinite(Number(cell)) ? Number(cell) : null;
}

/** A TIMESTAMP comes as "2026-03-09 07:05:00.123", in UTC. */
function millisecondsOf(cell: Cell): number | null {
  return numberOf(cell) ?? numberOf(String(Date.parse(`${cell?.replace(" ", "T")}Z`)));
}

/** The data, and a note of any rows that it leaves out. */
export function buildChart(rows: Rows, { kind, x, y, by }: ChartColumns): { data: ChartData; notes: string[] } {
  const names = distinctNames(rows);
  const timed = isTime(rows.columns[x]!.type, sampleOf(rows)(x));
  const ordered = timed || isNumeric(rows.columns[x]!.type);
  const categorical = kind === "bar" || !ordered;
  const mostGroups = Math.floor(mostSeries / y.length);

  const groups = new Map<Cell, { index: number; uses: Map<Cell, number> }>();
  const points = new Map<string, { cell: Cell; at: number | null; values: (number | null)[] }>();
  let [read, unplaced, ungrouped] = [0, 0, 0];
  for (; read < Math.min(rows.rowCount, mostRows); read++) {
    const row = rows.row(read);
    const [cell, key] = [row[x] ?? null, row[by] ?? null];
    const at = timed ? millisecondsOf(cell) : numberOf(cell);
    if (!groups.has(key) && groups.size < mostGroups) groups.set(key, { index: groups.size, uses: new Map() });
    const group = groups.get(key);
    if (!group) ungrouped++;
    else if (at === null && !categorical) unplaced++;
    else {
      const use = group.uses.get(cell) ?? 0; // a repeated x gets a point of its own
      const slot = cell === null ? `${use}` : `${use} ${cell}`;
      if (categorical && !points.has(slot) && points.size === mostCategories) break;
      const point = points.get(slot) ?? { cell, at, values: [] };
      group.uses.set(cell, use + 1);
      points.set(slot, point);
      y.forEach((column, i) => (point.values[group.index * y.length + i] = numberOf(row[column])));
    }
  }

  const list = Array.from(points.values());
  if (timed || !categorical) list.sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
  const nameOf = (key: Cell, column: number) => [by >= 0 && (key ?? "NULL"), (by < 0 || y.length > 1) && names[column]].filter(Boolean).join(" · ");
  const series = Array.from(groups)
    .sort(([a], [b]) => (a ?? "").localeCompare(b ?? "", "en", { numeric: true })) // so that a refresh keeps the colours
    .flatMap(([key, { index }]) =>
      y.map((column, i) => ({ name: nameOf(key, column), values: list.map(({ values }) => values[index * y.length + i] ?? null) })),
    );
  const data: ChartData = {
    kind,
    series,
    x: categorical
      ? { kind: "category", values: Array.from(list.keys()), labels: timed ? timeNames(list.map(({ at }) => at)) : list.map(({ cell }) => cell ?? "NULL") }
      : { kind: timed ? "timestamp" : "number", values: list.map(({ at }) => at!) },
  };
  const notes = [
    read < rows.rowCount && `Only the first ${count(read)} of ${counted(rows.rowCount, "row")} are drawn.`,
    ungrouped > 0 && `Only the first ${counted(groups.size, "value")} of ${names[by]} are drawn, which leaves out ${counted(ungrouped, "row")}.`,
    unplaced > 0 && `${counted(unplaced, "row")} left out for want of a value in ${names[x]}.`,
  ];
  return { data, notes: notes.filter((note) => note !== false) };
}

/** Times in UTC, without the zeros that all of them end in, and without a date that all of them share. */
function timeNames(times: (number | null)[]): string[] {
  const known = times.filter((ms) => ms !== null);
  const text = (ms: number) => new Date(ms).toISOString().replace("T", " ");
  const allMultiplesOf = (unit: number) => known.every((ms) => ms % unit === 0);
  const end = allMultiplesOf(86_400_000) ? 10 : allMultiplesOf(60_000) ? 16 : allMultiplesOf(1000) ? 19 : 23;
  const start = end > 10 && new Set(known.map((ms) => text(ms).slice(0, 10))).size === 1 ? 11 : 0;
  return times.map((ms) => (ms === null ? "NULL" : text(ms).slice(start, end)));
}
