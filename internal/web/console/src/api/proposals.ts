// The messages that are to become a table, and what the server would make of them. Nothing is stored.

import { configsAt, type Configs } from "./configs";
import { exactly, getJSON, send, withJson } from "./http";
import type { Rejections } from "./inspection";
import { children, member } from "./json";
import { cellsAt, type Rows } from "./rows";

/** Pinot's stream settings. */
export type Stream = Record<string, string>;

export interface KafkaCluster {
  stream: Stream;
  tables: string[];
}

export interface Message {
  partition: number;
  offset: number;
  key: string | null;
  value: string | null;
  bytes: number;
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

export async function listKafkaClusters(signal: AbortSignal): Promise<KafkaCluster[]> {
  return (await getJSON<{ clusters: KafkaCluster[] }>("kafka/clusters", signal)).clusters;
}

export async function listTopics(stream: Stream, signal: AbortSignal): Promise<string[]> {
  const { topics } = await send<{ topics: { name: string; internal: boolean }[] }>("POST", "kafka/topics", JSON.stringify({ stream }), signal);
  return topics.filter(({ internal }) => !internal).map(({ name }) => name);
}

export async function sampleMessages(stream: Stream, signal: AbortSignal): Promise<Message[]> {
  return (await send<{ messages: Message[] }>("POST", "kafka/messages", JSON.stringify({ stream }), signal)).messages;
}

export async function infer(source: Source): Promise<Inferred> {
  const [answer, json] = await exactly<Inferred>("tables/infer", withJson("POST", JSON.stringify(source)));
  return { ...answer, configs: configsAt(json, member(json, 0, "configs")!, "realtime") };
}

/** Both configs must be well-formed. Without a sample, the server reads the config's topic. */
export async function preview(configs: Configs, sample: string | undefined, signal: AbortSignal): Promise<Preview> {
  const body = `{"schema": ${configs.schema}, "table": ${configs.table}, "sample": ${JSON.stringify(sample ?? null)}}`;
  const [answer, json] = await exactly<Preview & Pick<Rows, "columns">>("tables/preview", withJson("POST", body, signal));
  const rows = Array.from(children(json, member(json, 0, "rows")!), ([at]) => cellsAt(json, at));
  return { ...answer, rows: { columns: answer.columns, rowCount: rows.length, row: (index) => rows[index] ?? [] } };
}
