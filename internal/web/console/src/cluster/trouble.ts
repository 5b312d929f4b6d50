// What counts as trouble in a cluster, which its page shows first.

import type { PlacedTable, Shard } from "../api/cluster";

export function readyIn({ replicas }: Shard): number {
  return replicas.filter(({ state }) => state === "READY").length;
}

/** A query that needs one of these shards fails. */
export function unservedShards({ shards }: PlacedTable): Shard[] {
  return shards.filter((shard) => readyIn(shard) === 0);
}

/** A replica that is being moved here, beside enough ready ones, is no trouble. */
export function isDegraded({ shards, replication }: PlacedTable): boolean {
  return shards.some((shard) => readyIn(shard) < replication || shard.checkpointError || shard.replicas.some(({ error }) => error));
}

export function worstFirst(tables: PlacedTable[]): PlacedTable[] {
  const severity = (table: PlacedTable) => (unservedShards(table).length > 0 ? 2 : Number(isDegraded(table)));
  return tables.toSorted((a, b) => severity(b) - severity(a));
}
