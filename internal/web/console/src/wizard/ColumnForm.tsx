import { useMemo, useRef, useState } from "preact/hooks";
import type { Inferred, Suggestion } from "../api/proposals";
import { Button, IconButton } from "../ui/Button";
import * as draft from "./draft";

const scalarTypes = ["STRING", "INT", "LONG", "FLOAT", "DOUBLE", "BIG_DECIMAL", "BOOLEAN", "TIMESTAMP", "BYTES", "UUID"];
const types = [...scalarTypes, "JSON", ...scalarTypes.map((type) => `${type}_ARRAY`)];
const encodings = ["decimal(2)", "date", "timestamp(s)", "timestamp(ms)", "timestamp(us)", "timestamp(ns)", "time(us)", "bytes", "json"];

interface Props {
  form: draft.Form;
  inferred: Inferred;
  error: string | undefined;
  onEdit(edit: draft.Edit): void;
}

export function ColumnForm({ form, inferred, error = "", onEdit }: Props) {
  const body = useRef<HTMLTableSectionElement>(null);
  const fromFields = useMemo(() => draft.formOf(inferred.configs)?.columns.map(({ name }) => name) ?? [], [inferred]);
  const names = form.columns.map(({ name }) => name.toLowerCase());

  function add() {
    let name = "new_column";
    for (let n = 2; names.includes(name); n++) name = `new_column_${n}`;
    onEdit(draft.addColumn(name));
    setTimeout(() => {
      const input = body.current?.querySelector<HTMLInputElement>(`[data-column="${name}"] .name`);
      input?.focus();
      input?.select();
    });
  }

  return (
    <div class="column-form">
      <div class="column-rows">
        <table>
          <thead>
            <tr>
              <th>Key</th>
              <th>Column</th>
              <th>Type</th>
              <th title="How a message without a schema writes the value">Encoding</th>
              <th>Transform</th>
              <td />
            </tr>
          </thead>
          <tbody ref={body}>
            {form.columns.map((column, i) => (
              <ColumnRow
                key={i}
                column={column}
                isNew={!fromFields.includes(column.name)}
                isTaken={(name) => names.some((other, j) => j !== i && other === name.toLowerCase())}
                suggestion={inferred.suggestions.find(({ column: name }) => name === column.name)}
                mistake={error.includes(`transformConfigs[${column.transformIndex}]`) ? error : ""}
                rowPath={inferred.rowPath}
                onEdit={onEdit}
              />
            ))}
          </tbody>
        </table>
        <datalist id="encodings">
          {encodings.map((encoding) => (
            <option value={encoding} />
          ))}
        </datalist>
      </div>
      <footer class="row">
        <Button icon="plus" data-action="add-column" onClick={add}>
          Add a column
        </Button>
        <label class="row spacer">
          Drop messages where
          <input
            id="filter"
            class="mono spacer"
            placeholder="status = 'TEST'"
            autocomplete="off"
            spellcheck={false}
            aria-invalid={error.includes("filterFunction")}
            value={form.filter}
            onInput={(event) => onEdit(draft.setFilter(event.currentTarget.value))}
          />
        </label>
        <label class="choice" title="Add a column when the messages gain a field">
          <input type="checkbox" checked={form.autoAddColumns} onChange={() => onEdit(draft.setAutoAddColumns(!form.autoAddColumns))} />
          Follow new fields
        </label>
      </footer>
    </div>
  );
}

interface RowProps {
  column: draft.DraftColumn;
  isNew: boolean;
  isTaken(name: string): boolean;
  suggestion: Suggestion | undefined;
  /** In its transform. */
  mistake: string;
  rowPath: string;
  onEdit(edit: draft.Edit): void;
}

function ColumnRow({ column, isNew, isTaken, suggestion, mistake, rowPath, onEdit }: RowProps) {
  const { name, type, isKey, encoding, transform } = column;
  const [typed, setTyped] = useState<string | undefined>(undefined); // a name counts once it is finished
  const unusable = typed !== undefined && (!typed.trim() || isTaken(typed.trim()));
  const code = { autocomplete: "off", spellcheck: false } as const;

  function rename(text: string) {
    if (text && text !== name && !isTaken(text)) onEdit(draft.renameColumn(column, text, isNew));
    setTyped(undefined);
  }

  return (
    <tr data-column={name}>
      <td>
        <input type="checkbox" aria-label={`${name} is part of the primary key`} checked={isKey} onChange={() => onEdit(draft.setKey(column, !isKey))} />
      </td>
      <td>
        <input
          {...code}
          class="mono name"
          aria-label="Column name"
          aria-invalid={unusable}
          value={typed ?? name}
          onInput={(event) => setTyped(event.currentTarget.value)}
          onChange={(event) => rename(event.currentTarget.value.trim())}
        />
      </td>
      <td>
        <select class="mono" aria-label={`Type of ${name}`} value={type} onChange={(event) => onEdit(draft.setType(column, event.currentTarget.value))}>
          {(types.includes(type) ? types : [type, ...types]).map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      </td>
      <td>
        <input {...code} class="mono encoding" list="encodings" placeholder="None" aria-label={`Encoding of ${name}`} value={encoding} onInput={(event) => onEdit(draft.setEncoding(column, event.currentTarget.value))} />
      </td>
      <td>
        <div class="transform-cell">
          <input
            {...code}
            class="mono transform"
            aria-label={`Transform of ${name}`}
            aria-invalid={!!mistake}
            placeholder={isNew ? "An expression, such as lower(status)" : "As sent"}
            value={transform}
            onInput={(event) => onEdit(draft.setTransform(column, event.currentTarget.value))}
          />
          {mistake.includes("reads its own column") && (
            <Button small class="suggestion" onClick={() => onEdit(draft.readOwnField(column, rowPath))}>
              Read the field?
            </Button>
          )}
          {suggestion && suggestion.dataType !== type && (
            <Button small class="suggestion" title={describe(suggestion)} onClick={() => onEdit(draft.takeSuggestion(column, suggestion))}>
              Make it {suggestion.dataType}?
            </Button>
          )}
        </div>
      </td>
      <td>
        <IconButton icon="close" label={`Remove ${name}`} onClick={() => onEdit(draft.removeColumn(column))} />
      </td>
    </tr>
  );
}

function describe({ dataType, encoding }: Suggestion): string {
  if (encoding?.includes("SCALE")) return "The values look like decimals in Base64. Their scale is not sent, so check the encoding against the source.";
  return `The values look like ${encoding ?? dataType}.`;
}
