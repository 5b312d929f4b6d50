// Looking inside a table: its segments, its rejected messages and the versions of a key.

import { exactly, getJSON } from "./http";
import { children, member } from "./json";
import { cellsAt, type Cell, type Rows } from "./rows";
import { tablePath } from "./tables";

export interface Segment {
  name: string;
  sealed: boolean;
  bytes: number;
  liveRows: number;
  deadRows: number;
  deleteMarkers: number;
}

export interface Rejections {
  total: number;
  messages: Rejection[];
}

export interface Rejection {
  /** Empty for a push. */
  topic: string;
  partition: number;
  offset: number;
  key: string;
  value: string;
  /** Present if the value is not UTF-8. */
  valueBase64?: string;
  /** The whole value's bytes, of which only the first are kept if it was clipped. */
  bytes: number;
  clipped: boolean;
  reason: string;
  time: string;
}

export interface Position {
  epoch: number;
  snapshot: boolean;
  high: string;
  low: string;
}

export interface Version {
  state: "LIVE" | "DELETED" | "LATE" | "REPLACED" | "REMOVED";
  delete: boolean;
  segment: string;
  source: { type: "POSTGRES" | "PUSH" | "BACKFILL" } | { type: "KAFKA"; partition: number; offset: number };
  position?: Position;
  row: Cell[];
}

export interface Versions {
  columns: Rows["columns"];
  versions: Version[];
  complete: boolean;
}

export async function getSegments(table: string, signal: AbortSignal): Promise<Segment[]> {
  return (await getJSON<{ segments: Segment[] }>(tablePath(table, "segments"), signal)).segments;
}

export function getRejections(table: string, signal: AbortSignal): Promise<Rejections> {
  return getJSON(tablePath(table, "rejected"), signal);
}

export function keyParams(key: string[]): URLSearchParams {
  return new URLSearchParams(key.map((part) => ["key", part]));
}

export async function getVersions(table: string, key: string[], signal: AbortSignal): Promise<Versions> {
  const [answer, json] = await exactly<Versions>(tablePath(table, `versions?${keyParams(key)}`), { signal });
  const rows = Array.from(children(json, member(json, 0, "versions")!), ([at]) => cellsAt(json, member(json, at, "row")!));
  return { ...answer, versions: answer.versions.map((version, i) => ({ ...version, row: rows[i]! })) };
}
