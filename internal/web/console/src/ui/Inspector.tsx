import type { Cell } from "../api/rows";
import { count } from "../format";
import { CopyButton, IconButton } from "./Button";
import { JsonView } from "./JsonView";

interface Props {
  column: { name: string; type: string };
  row: number;
  cell: Cell;
  onClose(): void;
}

/** One value of a grid, whole. */
export function Inspector({ column, row, cell, onClose }: Props) {
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Escape") return;
    event.preventDefault();
    onClose();
  }

  return (
    <aside class="inspector" aria-label="Value" onKeyDown={onKeyDown}>
      <header>
        <p>
          <span class="name">{column.name}</span>
          <span class="type">
            {column.type}, row {count(row + 1)}
          </span>
        </p>
        {cell !== null && <CopyButton small text={cell} />}
        <IconButton small icon="close" label="Close" onClick={onClose} />
      </header>
      <div class="inspector-value">{cell === null ? <span class="null">NULL</span> : <JsonView text={cell} />}</div>
    </aside>
  );
}
