import { getJSON } from "./http";

interface PlainView {
  name: string;
  statement: string;
  materialized: false;
}

export interface MaterializedView extends Omit<PlainView, "materialized"> {
  materialized: true;
  state: "BUILDING" | "READY" | "FAILED";
  error?: string;
  /** Empty while its query cannot be bound. */
  inputs: string[];
  rows: number;
  bytes: number;
  /** Of a build, from 0 to 1. */
  progress: number;
  behindSeconds: number;
  changes: number;
  builds: number;
  /** In a cluster, those that hold all of its tables. */
  servers?: ViewServer[];
}

export interface ViewServer {
  name: string;
  state: MaterializedView["state"] | "ABSENT";
  error?: string;
}

export type SqlView = PlainView | MaterializedView;

export function listViews(signal: AbortSignal): Promise<SqlView[]> {
  return getJSON("views", signal);
}

export function getView(name: string, signal: AbortSignal): Promise<SqlView> {
  return getJSON(`views/${encodeURIComponent(name)}`, signal);
}
