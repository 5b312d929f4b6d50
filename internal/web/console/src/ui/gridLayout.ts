import type { Rows } from "../api/rows";
import type { Place } from "./gridSelection";

export const rowHeight = 26;
export const headerHeight = 42;

/** Browsers cap an element's height, Firefox near 17 million pixels. Past this, a pixel scrolled moves the rows further. */
const tallest = 8_000_000;

/** Rows come and go this many at a time, so that most frames of a scroll have nothing to paint. */
const blockRows = 8;
const spareWidth = 200;
const sampledRows = 100;
const characterWidth = 7.6;
const padding = 24;

/** Widths that fit the names and the first and last rows. */
export function columnWidths({ columns, rowCount, row }: Rows): number[] {
  const lengths = columns.map(({ name, type }) => Math.max(lengthOf(name) * 1.15, type.length * 0.85, 5));
  const sampled = Math.min(rowCount, sampledRows);
  for (let i = 0; i < sampled; i++) {
    row(i < sampled / 2 ? i : rowCount - sampled + i).forEach((cell, column) => {
      lengths[column] = Math.max(lengths[column] ?? 0, lengthOf(cell ?? ""));
    });
  }
  const longest = Math.max(48, 140 / columns.length);
  return lengths.map((length) => Math.ceil(Math.min(length, longest) * characterWidth) + padding);
}

/** In narrow characters. East Asian ones take two, and JSON has a mark before it. */
function lengthOf(text: string): number {
  return text.slice(0, 200).replace(/[\u2e80-\ud7ff]|^[[{]/g, "___").length;
}

export interface Layout {
  width: number;
  height: number;
  gutterWidth: number;
  /** The rows and columns to draw, and where the first of each lies. */
  rows: number[];
  rowsTop: number;
  columns: number[];
  skippedWidth: number;
  rowsInView: number;
  scrollToShow(place: Place): ScrollToOptions;
}

export function layOut(widths: number[], rowCount: number, view: { width: number; height: number }, scroll: { top: number; left: number }): Layout {
  const gutterWidth = Math.ceil(Math.max(2, String(rowCount).length) * characterWidth) + padding;
  const lefts = [0];
  for (const width of widths) lefts.push(lefts.at(-1)! + width);
  const bodyWidth = view.width - gutterWidth;
  const columns = Array.from(widths.keys()).filter((i) => lefts[i + 1]! > scroll.left - spareWidth && lefts[i]! < scroll.left + bodyWidth + spareWidth);

  const bodyHeight = Math.max(view.height - headerHeight, rowHeight);
  const fullHeight = rowCount * rowHeight;
  const height = Math.min(fullHeight, tallest);
  const stretch = fullHeight > height ? (fullHeight - bodyHeight) / (height - bodyHeight) : 1;
  const scrollTop = Math.max(0, Math.min(scroll.top, height - bodyHeight));
  const top = scrollTop * stretch;
  const first = Math.max(0, (Math.floor(top / rowHeight / blockRows) - 1) * blockRows);
  const end = Math.min(rowCount, first + Math.ceil(bodyHeight / rowHeight) + 3 * blockRows);

  return {
    width: gutterWidth + lefts.at(-1)!,
    height: headerHeight + height,
    gutterWidth,
    rows: Array.from({ length: end - first }, (_, i) => first + i),
    rowsTop: headerHeight + scrollTop + first * rowHeight - top,
    columns,
    skippedWidth: lefts[columns[0] ?? 0]!,
    rowsInView: Math.max(1, Math.floor(bodyHeight / rowHeight)),
    scrollToShow: ({ row, column }) => ({
      top: Math.min(Math.floor((row * rowHeight) / stretch), Math.max(scrollTop, Math.ceil(((row + 1) * rowHeight - bodyHeight) / stretch))),
      left: Math.min(lefts[column]!, Math.max(scroll.left, lefts[column + 1]! - bodyWidth)),
    }),
  };
}
