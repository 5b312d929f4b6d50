// Looking inside a table, and at the messages that are to become one.

import { getJSON, request, send } from "./http";
import { children, member, textOf } from "./json";
import { cellsAt, type Cell, type Rows } from "./rows";
import { configsAt, tablePath, type Configs } from "./tables";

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
  size: number;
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
  source: { type: "PUSH" | "BACKFILL" } | { type: "KAFKA"; partition: number; offset: number };
  position?: Position;
  row: Cell[];
}

export interface Versions {
  columns: Rows["columns"];
  versions: Version[];
  complete: boolean;
}

/** Pinot's stream settings. */
export type Stream = Record<string, string>;

export interface Cluster {
  stream: Stream;
  tables: string[];
}

export interface Message {
  partition: number;
  offset: number;
  key: string | null;
  value: string | null;
  size: number;
  clipped: boolean;
}

/** Where a new table's messages come from: a topic, or pasted text. */
export type Source = { stream: Stream; sample?: undefined } | { sample: string; stream?: undefined };

export interface Suggestion {
  column: string;
  dataType: string;
  encoding?: string;
}

export interface Inferred {
  configs: Configs;
  rowPath: string;
  suggestions: Suggestion[];
  warnings: string[];
}

export interface Preview {
  messages: number;
  rows: Rows;
  rejected: Rejections;
  warnings: string[];
}

/** An answer, parsed, and its bytes for the parts that parsing would round. */
async function exactly<T>(path: string, init: RequestInit): Promise<[T, Uint8Array]> {
  const json = new Uint8Array(await (await request(path, init)).arrayBuffer());
  return [JSON.parse(textOf(json, [0, json.length])) as T, json];
}

function posting(body: string, signal?: AbortSignal): RequestInit {
  return { method: "POST", headers: { "Content-Type": "application/json" }, body, signal };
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

export async function listClusters(signal: AbortSignal): Promise<Cluster[]> {
  return (await getJSON<{ clusters: Cluster[] }>("kafka/clusters", signal)).clusters;
}

export async function listTopics(stream: Stream, signal: AbortSignal): Promise<string[]> {
  const { topics } = await send<{ topics: { name: string; internal: boolean }[] }>("POST", "kafka/topics", JSON.stringify({ stream }), signal);
  return topics.filter(({ internal }) => !internal).map(({ name }) => name);
}

export async function sampleMessages(stream: Stream, signal: AbortSignal): Promise<Message[]> {
  return (await send<{ messages: Message[] }>("POST", "kafka/messages", JSON.stringify({ stream }), signal)).messages;
}

export async function infer(source: Source): Promise<Inferred> {
  const [answer, json] = await exactly<Inferred>("tables/infer", posting(JSON.stringify(source)));
  return { ...answer, configs: configsAt(json, member(json, 0, "configs")!, "realtime") };
}

/** Both configs must be well-formed. Without a sample, the server reads the config's topic. */
export async function preview(configs: Configs, sample: string | undefined, signal: AbortSignal): Promise<Preview> {
  const body = `{"schema": ${configs.schema}, "table": ${configs.table}, "sample": ${JSON.stringify(sample ?? null)}}`;
  const [answer, json] = await exactly<Preview & Pick<Rows, "columns">>("tables/preview", posting(body, signal));
  const rows = Array.from(children(json, member(json, 0, "rows")!), ([at]) => cellsAt(json, at));
  return { ...answer, rows: { columns: answer.columns, rowCount: rows.length, row: (index) => rows[index] ?? [] } };
}
