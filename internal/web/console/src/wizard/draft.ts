// The two configs are the wizard's only state. The form reads and edits them, and keeps whatever it does not know.

import { columnsOf, mask, specsOf, type Column, type Configs, type Schema } from "../api/configs";
import type { Stream, Suggestion } from "../api/proposals";

interface Table {
  tableName?: string;
  upsertConfig?: { mode: string };
  ingestionConfig?: {
    transformConfigs?: { columnName: string; transformFunction: string }[];
    filterConfig?: { filterFunction: string };
    debeziumConfig?: { autoAddColumns?: boolean; excludeColumns?: string[]; columnTypes?: Record<string, string> };
    streamIngestionConfig?: { streamConfigMaps?: Stream[] };
  };
}

interface Draft {
  schema: Schema;
  table: Table;
}

export type Edit = (draft: Draft) => void;

export interface DraftColumn extends Column {
  transform: string;
  encoding: string;
  /** Its place in transformConfigs, by which the server's errors know it. */
  transformIndex: number;
}

export interface Form {
  name: string;
  columns: DraftColumn[];
  filter: string;
  autoAddColumns: boolean;
}

/** A number too long for JavaScript becomes a string, which the server reads the same. */
function parse<T>(text: string): T {
  return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.]{15,}(?:[eE][+-]?\d+)?/g, (token) => (token.startsWith('"') ? token : `"${token}"`))) as T;
}

function draftOf({ schema, table }: Configs): Draft {
  return { schema: parse(schema), table: parse(table) };
}

export function edited(configs: Configs, edit: Edit): Configs {
  const draft = draftOf(configs);
  edit(draft);
  return { schema: JSON.stringify(draft.schema, null, 2), table: JSON.stringify(draft.table, null, 2) };
}

/** Undefined if the JSON has been edited into something that the form cannot show. */
export function formOf(configs: Configs): Form | undefined {
  try {
    const { schema, table } = draftOf(configs);
    const { transformConfigs = [], filterConfig, debeziumConfig } = table.ingestionConfig ?? {};
    const encodings = new Map(Object.entries(debeziumConfig?.columnTypes ?? {}));
    const columns = columnsOf(schema).map((column) => {
      const transformIndex = transformConfigs.findIndex(({ columnName }) => columnName === column.name);
      const transform = transformConfigs[transformIndex]?.transformFunction ?? "";
      return { ...column, type: column.type.toUpperCase(), transform, transformIndex, encoding: encodings.get(fieldOf(column.name, transform)) ?? "" };
    });
    return { name: schema.schemaName ?? "", columns, filter: filterConfig?.filterFunction ?? "", autoAddColumns: debeziumConfig?.autoAddColumns ?? false };
  } catch {
    return undefined;
  }
}

/** The field that a column reads: the one that its transform merely names, or else that of its own name. */
function fieldOf(name: string, transform: string): string {
  const [, quoted, plain] = /^\s*(?:"((?:[^"]|"")+)"|([\p{L}_][\p{L}\p{N}_]*))\s*$/u.exec(transform) ?? [];
  return quoted?.replaceAll('""', '"') ?? plain ?? name;
}

function ingestionOf({ table }: Draft) {
  return (table.ingestionConfig ??= {});
}

function debeziumOf(draft: Draft) {
  return (ingestionOf(draft).debeziumConfig ??= {});
}

function orNothing<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

export function setName(name: string): Edit {
  return ({ schema, table }) => (schema.schemaName = table.tableName = name);
}

export function setFilter(filterFunction: string): Edit {
  return (draft) => (ingestionOf(draft).filterConfig = filterFunction ? { filterFunction } : undefined);
}

export function setAutoAddColumns(on: boolean): Edit {
  return (draft) => (debeziumOf(draft).autoAddColumns = on);
}

/** A table with a key upserts, and one without appends. */
export function setKey({ name }: Column, isKey: boolean): Edit {
  return ({ schema, table }) => {
    const others = (schema.primaryKeyColumns ?? []).filter((other) => other !== name);
    schema.primaryKeyColumns = orNothing(isKey ? [...others, name] : others);
    table.upsertConfig = schema.primaryKeyColumns && (table.upsertConfig ?? { mode: "FULL" });
  };
}

export function setTransform({ name }: Column, transformFunction: string): Edit {
  return (draft) => {
    const transforms = ingestionOf(draft).transformConfigs ?? [];
    const at = transforms.findIndex(({ columnName }) => columnName === name);
    transforms.splice(at < 0 ? transforms.length : at, 1, ...(transformFunction ? [{ columnName: name, transformFunction }] : []));
    ingestionOf(draft).transformConfigs = orNothing(transforms);
  };
}

/** A transform may not name its own column, so this puts the path of the message's field in place of that name. */
export function readOwnField(column: DraftColumn, rowPath: string): Edit {
  const step = /^\w+$/.test(column.name) ? `.${column.name}` : `['${column.name.replace(/['\\]/g, "\\$&")}']`;
  const field = `jsonPath(payload, '${(rowPath + step).replaceAll("'", "''")}')`;
  const tokens = /'(?:[^']|'')*'|"(?:[^"]|"")*"|[\p{L}\p{N}_]+(?:\s*\()?/gu;
  return setTransform(column, column.transform.replace(tokens, (token) => (fieldOf("", token).toLowerCase() === column.name.toLowerCase() ? field : token)));
}

export function setEncoding({ name, transform }: DraftColumn, encoding: string): Edit {
  return (draft) => {
    const [settings, field] = [debeziumOf(draft), fieldOf(name, transform)];
    const others = Object.entries(settings.columnTypes ?? {}).filter(([other]) => other !== field);
    const entries = orNothing(encoding ? [...others, [field, encoding] as const] : others);
    settings.columnTypes = entries && Object.fromEntries(entries);
  };
}

function removeSpec(schema: Schema, name: string): void {
  for (const list of ["dimensionFieldSpecs", "metricFieldSpecs", "dateTimeFieldSpecs"] as const) {
    schema[list] = orNothing(schema[list]?.filter((spec) => spec.name !== name) ?? []);
  }
}

/** A TIMESTAMP goes among the date-time fields, where dashboards look for their time axis. */
export function setType({ name }: Column, type: string): Edit {
  return ({ schema }) => {
    const { format: _format, granularity: _granularity, ...old } = specsOf(schema).find((spec) => spec.name === name)!;
    const spec = { ...old, dataType: type.replace(/_ARRAY$/, ""), singleValueField: type.endsWith("_ARRAY") ? false : undefined };
    Reflect.deleteProperty(spec, "fieldType");
    removeSpec(schema, name);
    if (type === "TIMESTAMP") (schema.dateTimeFieldSpecs ??= []).push({ ...spec, format: "1:MILLISECONDS:TIMESTAMP", granularity: "1:MILLISECONDS" });
    else (schema.dimensionFieldSpecs ??= []).push(spec);
  };
}

export function takeSuggestion(column: DraftColumn, { dataType, encoding = "" }: Suggestion): Edit {
  return (draft) => {
    setType(column, dataType)(draft);
    setEncoding(column, encoding.replace("SCALE", "2"))(draft);
  };
}

/** The column goes on reading its field. */
export function renameColumn(column: DraftColumn, name: string, isNew: boolean): Edit {
  return (draft) => {
    const { schema } = draft;
    const renamed = (names?: string[]) => names?.map((other) => (other === column.name ? name : other));
    specsOf(schema).find((spec) => spec.name === column.name)!.name = name;
    [schema.primaryKeyColumns, schema.columnOrder] = [renamed(schema.primaryKeyColumns), renamed(schema.columnOrder)];
    const transform = column.transform || (isNew ? "" : `"${column.name.replaceAll('"', '""')}"`);
    setTransform(column, "")(draft);
    // A column reads the field of its name in any letter case, and a transform may not name its own column.
    if (fieldOf("", transform).toLowerCase() !== name.toLowerCase()) setTransform({ ...column, name }, transform)(draft);
  };
}

export function addColumn(name: string): Edit {
  return ({ schema }) => {
    (schema.dimensionFieldSpecs ??= []).push({ name, dataType: "STRING" });
    schema.columnOrder?.push(name);
  };
}

/** Its field is excluded too, or autoAddColumns would bring it back. */
export function removeColumn(column: DraftColumn): Edit {
  return (draft) => {
    if (column.isKey) setKey(column, false)(draft);
    setEncoding(column, "")(draft);
    setTransform(column, "")(draft);
    removeSpec(draft.schema, column.name);
    draft.schema.columnOrder = draft.schema.columnOrder?.filter((name) => name !== column.name);
    (debeziumOf(draft).excludeColumns ??= []).push(fieldOf(column.name, column.transform).replace(/[*?[\\]/g, "\\$&"));
  };
}

/** The server masks the secrets in what it proposes. They go back in only when the config is sent. */
export function withSecrets(configs: Configs, stream: Stream | undefined): Configs {
  if (!stream || !configs.table.includes(mask)) return configs;
  return edited(configs, ({ table }) => {
    const settings = table.ingestionConfig?.streamIngestionConfig?.streamConfigMaps?.[0] ?? {};
    for (const [key, value] of Object.entries(stream)) if (settings[key] === mask) settings[key] = value;
  });
}
