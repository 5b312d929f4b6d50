import { useId, useMemo, useRef, useState } from "preact/hooks";
import { isNumeric, type Cell, type Rows } from "../api/rows";
import { beginning } from "../format";
import { copyText } from "./clipboard";
import { delimited } from "./delimited";
import { drag } from "./drag";
import { columnWidths, headerHeight, layOut, rowHeight } from "./gridLayout";
import { contains, moved, spanOf, type Place, type Selection } from "./gridSelection";
import { Inspector } from "./Inspector";
import { useSize } from "./useSize";

/** No column is wide enough for more. */
const cellCharacters = 400;

const px = (n: number) => `${n}px`;
const origin: Place = { row: 0, column: 0 };

/**
 * Rows and columns of any number, of which only those in view are drawn. It fills .grid-frame, which needs a height or
 * a flex parent. New rows with the same columns keep the scroll position and the selection.
 */
export function Grid({ rows, label }: { rows: Rows; label: string }) {
  const { columns, rowCount } = rows;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const [scroll, setScroll] = useState({ top: 0, left: 0 });
  const [dragged, setDragged] = useState<Record<string, number>>({});
  const [picked, setPicked] = useState<Selection>({ anchor: origin, focus: origin });
  const [inspecting, setInspecting] = useState(false);

  const natural = useMemo(() => columnWidths(rows), [rows]);
  const keyOf = (column: number) => `${column} ${columns[column]!.name}`;
  const widths = natural.map((width, i) => dragged[keyOf(i)] ?? width);
  const layout = layOut(widths, rowCount, size, scroll);
  const last: Place = { row: rowCount - 1, column: columns.length - 1 };
  const within = ({ row, column }: Place): Place => ({ row: Math.min(row, last.row), column: Math.min(column, last.column) });
  const [anchor, focus] = [within(picked.anchor), within(picked.focus)];
  const span = spanOf({ anchor, focus });

  function pick(place: Place, extend: boolean) {
    setPicked({ anchor: extend ? anchor : place, focus: place });
  }

  function copy() {
    const part = (index: number) => rows.row(span.top + index).slice(span.left, span.right + 1);
    const block: Rows = { columns: columns.slice(span.left, span.right + 1), rowCount: span.bottom - span.top + 1, row: part };
    if (block.rowCount === 1 && block.columns.length === 1) return copyText(part(0)[0] ?? "");
    return copyText(Array.from(delimited(block, "\t", block.rowCount === rowCount)).join(""));
  }

  function onKeyDown(event: KeyboardEvent) {
    if (rowCount === 0 || event.altKey) return;
    const command = event.ctrlKey || event.metaKey;
    const to = moved(focus, event.key, command, last, layout.rowsInView);
    if (to) {
      pick(to, event.shiftKey);
      scroller.current!.scrollTo(layout.scrollToShow(to));
    } else if (command && event.key === "a") setPicked({ anchor: last, focus: origin });
    else if (command && event.key === "c") void copy();
    else if (!command && (event.key === "Enter" || event.key === " ")) setInspecting(!inspecting);
    else if (event.key === "Escape" && inspecting) setInspecting(false);
    else return;
    event.preventDefault();
  }

  function resize(event: PointerEvent, column: number) {
    drag(event, (right) => setDragged((before) => ({ ...before, [keyOf(column)]: Math.max(48, widths[column]! + right) })));
  }

  const box = (column: number) => ({ width: px(widths[column]!), marginLeft: column === layout.columns[0] ? px(layout.skippedWidth) : "" });
  const alignment = (column: number) => (isNumeric(columns[column]!.type) ? "number" : "");
  const gutter = { width: px(layout.gutterWidth) };

  function drawRow(row: number) {
    const cells = rows.row(row);
    return (
      <tr key={row} role="row" aria-rowindex={row + 2} style={{ height: px(rowHeight) }}>
        <th role="rowheader" class="index" style={gutter}>
          {row + 1}
        </th>
        {layout.columns.map((column) => {
          const focused = row === focus.row && column === focus.column;
          return (
            <td
              key={column}
              id={focused ? id : undefined}
              role="gridcell"
              aria-colindex={column + 2}
              aria-selected={contains(span, { row, column })}
              class={`${alignment(column)}${focused ? " focused" : ""}`}
              style={box(column)}
              onMouseDown={(event) => event.button === 0 && pick({ row, column }, event.shiftKey)}
              onMouseEnter={(event) => event.buttons === 1 && document.activeElement === scroller.current && pick({ row, column }, true)}
              onDblClick={() => setInspecting(true)}
            >
              <Value cell={cells[column] ?? null} type={columns[column]!.type} onExpand={() => setInspecting(true)} />
            </td>
          );
        })}
      </tr>
    );
  }

  return (
    <div class="grid-frame">
      <div
        ref={scroller}
        class={inspecting ? "grid inspecting" : "grid"}
        role="grid"
        aria-label={label}
        aria-rowcount={rowCount + 1}
        aria-colcount={columns.length + 1}
        aria-multiselectable
        aria-readonly
        aria-activedescendant={id}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget }) => setScroll({ top: currentTarget.scrollTop, left: currentTarget.scrollLeft })}
      >
        <table role="presentation" style={{ width: px(layout.width), height: px(layout.height) }}>
          <thead role="rowgroup">
            <tr role="row" aria-rowindex={1} style={{ height: px(headerHeight) }}>
              <th role="columnheader" class="index" aria-label="Row" style={gutter} />
              {layout.columns.map((column) => (
                <th key={column} role="columnheader" aria-colindex={column + 2} class={alignment(column)} style={box(column)} title={columns[column]!.name}>
                  <span class="name">{columns[column]!.name}</span>
                  <span class="type">{columns[column]!.type}</span>
                  <span class="resizer" onPointerDown={(event) => resize(event, column)} />
                </th>
              ))}
            </tr>
          </thead>
          <tbody role="rowgroup" style={{ top: px(layout.rowsTop) }}>
            {layout.rows.map(drawRow)}
          </tbody>
        </table>
        {rowCount === 0 && <p class="grid-none">No rows</p>}
      </div>
      {inspecting && rowCount > 0 && (
        <Inspector
          column={columns[focus.column]!}
          row={focus.row}
          cell={rows.row(focus.row)[focus.column] ?? null}
          onClose={() => {
            setInspecting(false);
            scroller.current?.focus();
          }}
        />
      )}
    </div>
  );
}

function Value({ cell, type, onExpand }: { cell: Cell; type: string; onExpand(): void }) {
  if (cell === null) return <span class="null">NULL</span>;
  const text = beginning(cell, cellCharacters).replace(/\r?\n/g, "↵");
  if (!(type === "JSON" ? /^[[{]./ : /^(\{"|\[\{)/).test(text)) return <>{text}</>;
  return (
    <>
      <span class="expand" title="Expand (Enter)" onClick={onExpand} />
      {text}
    </>
  );
}
