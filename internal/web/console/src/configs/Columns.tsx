import { getColumns } from "../api/configs";
import { counted } from "../format";
import { Icon } from "../ui/Icon";
import { Pending } from "../ui/Problem";
import { usePoll } from "../usePoll";

/** The columns of a table or a view. */
export function Columns({ table }: { table: string }) {
  const columns = usePoll((signal) => getColumns(table, signal), [], 5000);
  return (
    <section class="card sheet">
      <h2>{columns.value ? counted(columns.value.length, "column") : "Columns"}</h2>
      {!columns.value && <Pending of={columns} />}
      <ul class="column-list">
        {columns.value?.map(({ name, type, isKey }) => (
          <li key={name}>
            <code>{name}</code>
            {isKey && <Icon name="key" label="Primary key" />}
            <span class="type">{type}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
