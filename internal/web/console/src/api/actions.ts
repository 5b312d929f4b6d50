// What can be done to a table.

import { conflict, getJSON, send, statusOf } from "./http";
import { halfOf, schemaNameOf, tablePath } from "./tables";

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
