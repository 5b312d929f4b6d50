// The members of a cluster, and where its tables lie.

import { getJSON, send } from "./http";

export interface Cluster {
  /** False for a standalone server. */
  clustered: boolean;
  /** The ids of the member that answers, and of the elected controller. */
  self?: string;
  controller?: string;
  warnings: string[];
  members: Member[];
  tables: PlacedTable[];
}

export interface Member {
  id: string;
  name: string;
  roles: ("controller" | "broker" | "server")[];
  url?: string;
  peerAddress?: string;
  version: string;
  live: boolean;
  draining: boolean;
  replicas: number;
}

export interface PlacedTable {
  tableName: string;
  /** As configured. */
  replication: number;
  shards: Shard[];
  /** Of the table that is being filled to take its place. */
  rebuild?: Shard[];
}

export interface Shard {
  shard: number;
  replicas: Replica[];
  checkpoint?: { taken: string; ageSeconds: number; bytes: number };
  checkpointError?: string;
}

export interface Replica {
  member: string;
  state: "READY" | "CATCHING_UP" | "RESTORING" | "STARTING" | "FAILED" | "ABSENT";
  error?: string;
  /** Missing if it did not answer. */
  rows?: number;
  lag?: number;
}

export function getCluster(signal: AbortSignal): Promise<Cluster> {
  return getJSON("cluster", signal);
}

function memberPath({ id }: Member): string {
  return `cluster/members/${encodeURIComponent(id)}`;
}

export function setDraining(member: Member, draining: boolean): Promise<unknown> {
  return send(draining ? "POST" : "DELETE", `${memberPath(member)}/drain`);
}

export function removeMember(member: Member, force: boolean): Promise<unknown> {
  return send("DELETE", `${memberPath(member)}?force=${force}`);
}
