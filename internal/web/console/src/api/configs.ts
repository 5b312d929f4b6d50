// Schemas and table configs.

import { exactly, getJSON, send } from "./http";
import { children, indentJson, member, textOf } from "./json";
import { halfOf, schemaNameOf, tablePath } from "./tables";

/** What the server shows in place of a secret. */
export const mask = "*****";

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
  const [, json] = await exactly(configsPath(table), { signal });
  return configsAt(json, 0, halfOf(table));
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
