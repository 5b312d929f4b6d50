// The server keeps only counters, so the console remembers what it has seen of each table since it was opened.

import type { Status } from "../api/tables";

const keptMs = 5 * 60_000;
/** Readings further apart, as around a visit to another page, are not joined by a line. */
const gapMs = 15_000;
/** Sources send in bursts, which a rate over one second would show as spikes. */
const rateMs = 4000;

interface Reading {
  at: number;
  rows: number | null;
  lag: number | null;
  rate: number | null;
  ingested: number;
}

const readings = new Map<string, Reading[]>();

export function record(table: string, { rows, lag: known, partitions, ingestedRows: ingested }: Status): void {
  const lag = partitions.length > 0 ? known : null;
  const at = Date.now();
  const kept = (readings.get(table) ?? []).filter((reading) => reading.at > at - keptMs && reading.at < at);
  const last = kept.at(-1);
  // The counter starts again at a restart or a rebuild.
  if (last && (at - last.at > gapMs || ingested < last.ingested)) kept.push({ at: at - 1, rows: null, lag: null, rate: null, ingested });
  const run = kept.slice(kept.map((reading) => reading.rows).lastIndexOf(null) + 1);
  const base = run.find((reading) => reading.at >= at - rateMs) ?? run.at(-1);
  const rate = base && at - base.at >= 500 ? ((ingested - base.ingested) * 1000) / (at - base.at) : null;
  readings.set(table, [...kept, { at, rows, lag, rate, ingested }]);
}

export function forget(table: string): void {
  readings.delete(table);
}

export function trendOf(table: string, figure: "rows" | "lag" | "rate"): { times: number[]; values: (number | null)[] } {
  const all = readings.get(table) ?? [];
  return { times: all.map(({ at }) => at), values: all.map((reading) => reading[figure]) };
}

/** Rows a second, once there are two readings. */
export function rateOf(table: string): number | undefined {
  return readings.get(table)?.at(-1)?.rate ?? undefined;
}
