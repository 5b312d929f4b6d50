// A table's name and state. An offline table's name ends in _OFFLINE.

import { getJSON } from "./http";

export interface Postgres {
  mirror: string;
  table: string;
  slot: string;
  position?: string;
  retainedWalBytes: number;
  snapshot?: { rows: number; fraction: number };
}

export interface Status {
  ingestionStatus: { ingestionState: string; errorMessage: string };
  topic?: string;
  /** Of a table that reads PostgreSQL, whose lag is in bytes of WAL. */
  postgres?: Postgres;
  upsertKey?: string[];
  rows: number;
  /** Rows and deletes, since the server opened the table. */
  ingestedRows: number;
  bytes: number;
  rejected: number;
  lag: number;
  paused?: boolean;
  stopped?: boolean;
  warnings?: string[];
  segments: { sealed: number; consuming: number };
  /** Empty for a table without a stream, and until its topic has been found. */
  partitions: Partition[];
  keyIndex?: { keys: number; bytes: number };
  storage: { deadRows: number; deleteMarkers: number; merging: boolean; merges: number };
}

export interface Partition {
  partition: number;
  firstOffset: number;
  nextOffset: number;
  endOffset: number;
  lag: number;
  lastRecordTime?: string;
}

export function schemaNameOf(table: string): string {
  return table.replace(/_(OFFLINE|REALTIME)$/, "");
}

export function halfOf(table: string): "offline" | "realtime" {
  return table.endsWith("_OFFLINE") ? "offline" : "realtime";
}

export function tablePath(table: string, part: string): string {
  return `tables/${encodeURIComponent(table)}/${part}`;
}

export async function listStatuses(signal: AbortSignal): Promise<(Status & { tableName: string })[]> {
  return (await getJSON<{ tables: (Status & { tableName: string })[] }>("tableStatus", signal)).tables;
}

export function getStatus(table: string, signal: AbortSignal): Promise<Status> {
  return getJSON(tablePath(table, "status"), signal);
}
