// A table's state, its configs, and what can be done to it. An offline table's name ends in _OFFLINE.

import { getJSON, getText, send, statusOf } from "./http";
import { children, indentJson, member, textOf } from "./json";

export interface Status {
  ingestionStatus: { ingestionState: string; errorMessage: string };
  topic?: string;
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

export interface Column {
  name: string;
  type: string;
  isKey: boolean;
}

export interface FieldSpec {
  name: string;
  dataType: string;
  singleValueField?: boolean;
  format?: string;
  granularity?: string;
}

export interface Schema {
  schemaName?: string;
  primaryKeyColumns?: string[];
  columnOrder?: string[];
  dimensionFieldSpecs?: FieldSpec[];
  metricFieldSpecs?: FieldSpec[];
  dateTimeFieldSpecs?: FieldSpec[];
}

/** The two configs as JSON text, which keeps every number whole. */
export interface Configs {
  schema: string;
  table: string;
}

export interface Rebuild {
  state: "NONE" | "RUNNING" | "DONE" | "FAILED";
  rows: number;
  lag: number;
  error: string;
}

export interface Reload {
  status: "IN_PROGRESS" | "COMPLETED" | "FAILED";
  rowsRewritten: number;
  error?: string;
}

export interface Purged {
  erasedRows: number;
  erasedRejections: number;
  unfinishedKeyChanges: number;
}

export type ConsumeFrom = "lastConsumed" | "smallest" | "largest";

export const conflict = 409;

export function schemaNameOf(table: string): string {
  return table.replace(/_(OFFLINE|REALTIME)$/, "");
}

function halfOf(table: string): "offline" | "realtime" {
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

export async function getColumns(table: string, signal: AbortSignal): Promise<Column[]> {
  return columnsOf(await getJSON<Schema>(tablePath(table, "schema"), signal));
}

export function specsOf(schema: Schema): FieldSpec[] {
  return [schema.dimensionFieldSpecs, schema.metricFieldSpecs, schema.dateTimeFieldSpecs].flatMap((specs) => specs ?? []);
}

/** Those that columnOrder names come first. */
export function columnsOf(schema: Schema): Column[] {
  const order = schema.columnOrder ?? [];
  const rank = ({ name }: FieldSpec) => (order.includes(name) ? order.indexOf(name) : order.length);
  return specsOf(schema)
    .sort((a, b) => rank(a) - rank(b))
    .map((spec) => ({
      name: spec.name,
      type: spec.singleValueField === false ? `${spec.dataType}_ARRAY` : spec.dataType,
      isKey: schema.primaryKeyColumns?.includes(spec.name) ?? false,
    }));
}

/** Lays out the configs of a TableConfigs object that opens at `at`. */
export function configsAt(json: Uint8Array, at: number, half: "offline" | "realtime"): Configs {
  const extents = Array.from(children(json, at));
  const part = (name: string) => {
    const start = member(json, at, name);
    const extent = extents.find(([from]) => from === start);
    return extent ? indentJson(textOf(json, extent)) : "{}";
  };
  return { schema: part("schema"), table: part(half) };
}

function configsPath(table: string): string {
  return `tableConfigs/${encodeURIComponent(schemaNameOf(table))}`;
}

export async function getConfigs(table: string, signal?: AbortSignal): Promise<Configs> {
  return configsAt(new TextEncoder().encode(await getText(configsPath(table), signal)), 0, halfOf(table));
}

/** Both texts must be well-formed. It returns the server's warnings. */
async function sendConfigs(method: "POST" | "PUT", path: string, table: string, configs: Configs): Promise<string[]> {
  const body = `{"tableName": ${JSON.stringify(schemaNameOf(table))}, "schema": ${configs.schema}, "${halfOf(table)}": ${configs.table}}`;
  const notes = await send<{ warnings?: string[]; unrecognizedProperties?: object }>(method, path, body);
  return [...(notes.warnings ?? []), ...Object.keys(notes.unrecognizedProperties ?? {}).map((key) => `${key} is not recognized, and has no effect`)];
}

export function createTable(table: string, configs: Configs): Promise<string[]> {
  return sendConfigs("POST", "tableConfigs", table, configs);
}

/** The server puts back each secret that is sent as its mask. */
export function saveConfigs(table: string, configs: Configs, dropColumns: boolean): Promise<string[]> {
  return sendConfigs("PUT", `${configsPath(table)}?forceTableSchemaUpdate=${dropColumns}`, table, configs);
}

export function checkConfigs(table: string, configs: Configs): Promise<string[]> {
  return sendConfigs("POST", "tableConfigs/validate", table, configs);
}

/** The other half of a hybrid table stays, and keeps the schema. */
export async function deleteTable(table: string, withSchema: boolean): Promise<void> {
  await send("DELETE", `tables/${encodeURIComponent(table)}?type=${halfOf(table)}`);
  try {
    if (withSchema) await send("DELETE", `schemas/${encodeURIComponent(schemaNameOf(table))}`);
  } catch (error) {
    if (statusOf(error) !== conflict) throw error;
  }
}

export function pause(table: string): Promise<unknown> {
  return send("POST", tablePath(table, "pauseConsumption"));
}

export function resume(table: string, from: ConsumeFrom): Promise<unknown> {
  return send("POST", tablePath(table, `resumeConsumption?consumeFrom=${from}`));
}

/** Returns the job's id. */
export async function startReload(table: string): Promise<string> {
  const { status } = await send<{ status: string }>("POST", `segments/${encodeURIComponent(table)}/reload?type=${halfOf(table)}`);
  return Object.values(JSON.parse(status) as Record<string, { reloadJobId: string }>)[0]!.reloadJobId;
}

export function getReload(job: string, signal: AbortSignal): Promise<Reload> {
  return getJSON(`segments/segmentReloadStatus/${encodeURIComponent(job)}`, signal);
}

export function startRebuild(table: string, force: boolean): Promise<unknown> {
  return send("POST", tablePath(table, `rebuild?force=${force}`));
}

export function getRebuild(table: string, signal: AbortSignal): Promise<Rebuild> {
  return getJSON(tablePath(table, "rebuild"), signal);
}

export function cancelRebuild(table: string): Promise<unknown> {
  return send("DELETE", tablePath(table, "rebuild"));
}

export function compactTable(table: string): Promise<unknown> {
  return send("POST", tablePath(table, "compact"));
}

export async function purge(table: string, forgetDeletes: boolean): Promise<Purged> {
  return (await send<{ tables: Purged[] }>("POST", tablePath(table, `purge?type=${halfOf(table)}&forgetDeletes=${forgetDeletes}`))).tables[0]!;
}
