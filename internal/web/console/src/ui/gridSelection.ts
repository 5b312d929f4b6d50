export interface Place {
  row: number;
  column: number;
}

/** The block of cells between where a selection began and where the keyboard is. */
export interface Selection {
  anchor: Place;
  focus: Place;
}

/** Its edges are part of it. */
export interface Span {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

export function spanOf({ anchor, focus }: Selection): Span {
  return {
    top: Math.min(anchor.row, focus.row),
    bottom: Math.max(anchor.row, focus.row),
    left: Math.min(anchor.column, focus.column),
    right: Math.max(anchor.column, focus.column),
  };
}

export function contains({ top, bottom, left, right }: Span, { row, column }: Place): boolean {
  return row >= top && row <= bottom && column >= left && column <= right;
}

/** Where a key leads, as in a spreadsheet: `far` is Ctrl or ⌘. */
export function moved(from: Place, key: string, far: boolean, last: Place, pageRows: number): Place | undefined {
  const step = far ? Infinity : 1;
  const moves: Record<string, [rows: number, columns: number]> = {
    ArrowUp: [-step, 0],
    ArrowDown: [step, 0],
    ArrowLeft: [0, -step],
    ArrowRight: [0, step],
    PageUp: [-pageRows, 0],
    PageDown: [pageRows, 0],
    Home: [far ? -Infinity : 0, -Infinity],
    End: [far ? Infinity : 0, Infinity],
  };
  const move = moves[key];
  const clamp = (n: number, max: number) => Math.max(0, Math.min(n, max));
  return move && { row: clamp(from.row + move[0], last.row), column: clamp(from.column + move[1], last.column) };
}
