import { getJSON } from "./http";

export interface Status {
  ingestionStatus: { ingestionState: string; errorMessage: string };
  rows: number;
  rejected: number;
  lag: number;
  paused?: boolean;
  warnings?: string[];
  /** Empty for a table without a stream, and until its topic has been found. */
  partitions: { partition: number }[];
}

export interface Column {
  name: string;
  type: string;
  isKey: boolean;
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
  /** The whole value's bytes, of which only the first are kept if it was clipped. */
  size: number;
  clipped: boolean;
  reason: string;
  time: string;
}

interface FieldSpec {
  name: string;
  dataType: string;
  singleValueField?: boolean;
}

interface Schema {
  primaryKeyColumns?: string[];
  dimensionFieldSpecs?: FieldSpec[];
  metricFieldSpecs?: FieldSpec[];
  dateTimeFieldSpecs?: FieldSpec[];
}

function tablePath(table: string, part: string): string {
  return `tables/${encodeURIComponent(table)}/${part}`;
}

export async function listTables(signal: AbortSignal): Promise<string[]> {
  return (await getJSON<{ tables: string[] }>("tables?views=false", signal)).tables;
}

export function getStatus(table: string, signal: AbortSignal): Promise<Status> {
  return getJSON(tablePath(table, "status"), signal);
}

export function getRejections(table: string, signal: AbortSignal): Promise<Rejections> {
  return getJSON(tablePath(table, "rejected"), signal);
}

export async function getColumns(table: string, signal: AbortSignal): Promise<Column[]> {
  const schema = await getJSON<Schema>(tablePath(table, "schema"), signal);
  return [schema.dimensionFieldSpecs, schema.metricFieldSpecs, schema.dateTimeFieldSpecs]
    .flatMap((specs) => specs ?? [])
    .map((spec) => ({
      name: spec.name,
      type: spec.singleValueField === false ? `${spec.dataType}_ARRAY` : spec.dataType,
      isKey: schema.primaryKeyColumns?.includes(spec.name) ?? false,
    }));
}
