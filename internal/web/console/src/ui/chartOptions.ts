import uPlot from "uplot";
import { beginning, compact } from "../format";
import { colorOf } from "../theme";

/** The values rise. Times are milliseconds since 1970: a timestamp is shown in UTC, and a clock in local time. */
export type XAxis = { kind: "number" | "timestamp" | "clock"; values: number[] } | { kind: "category"; values: number[]; labels: string[] };

export interface Series {
  name: string;
  values: (number | null)[];
  /** A token, such as "--warn". */
  color?: string | undefined;
}

export interface ChartData {
  /** Bars need categories, whose values are 0, 1, 2 and so on. */
  kind: "line" | "bar";
  x: XAxis;
  series: Series[];
  /** Fewer labels, a y axis from zero, and no zooming. */
  small?: boolean;
  format?: ((value: number) => string) | undefined;
}

export const seriesColors = Array.from({ length: 8 }, (_, i) => `--series-${i + 1}`);

/** The least time that a clock spans, so that its first points do not stretch across it. */
const leastClockMs = 60_000;
/** So that a lag of one or two messages does not look like a mountain. */
const leastSmallTop = 10;
const characterWidth = 6.6;
const wholeSteps = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 2 * power, 5 * power]);

export function describeX(x: XAxis, index: number): string {
  const value = x.values[index]!;
  if (x.kind === "category") return beginning(x.labels[index] ?? "", 200);
  if (x.kind === "clock") return clockTime(value);
  return x.kind === "timestamp" ? `${isoTime(value).replace(/\.000$/, "")} UTC` : String(value);
}

function clockTime(ms: number): string {
  return new Date(ms).toLocaleTimeString("en-GB");
}

function isoTime(ms: number): string {
  return new Date(ms).toISOString().slice(0, -1).replace("T", " ");
}

/** Each tick has the part of its time that tells it from the next, and under that the date when it changes. */
function timeLabels(ticks: number[], stepMs: number): string[] {
  const dateOf = (ms: number) => isoTime(ms).slice(0, 10);
  if (stepMs >= 86_400_000) return ticks.map((ms) => dateOf(ms).slice(0, stepMs >= 28 * 86_400_000 ? 7 : 10));
  const end = stepMs >= 60_000 ? 16 : stepMs >= 1000 ? 19 : 23;
  return ticks.map((ms, i) => isoTime(ms).slice(11, end) + (i > 0 && dateOf(ticks[i - 1]!) === dateOf(ms) ? "" : `\n${dateOf(ms)}`));
}

/** Short labels, unless they would make two ticks look the same. */
function numberLabels(ticks: number[]): string[] {
  const short = ticks.map(compact);
  return new Set(short).size === ticks.length ? short : ticks.map((tick) => tick.toLocaleString("en-US", { maximumSignificantDigits: 15 }));
}

function xAxis(data: () => ChartData): uPlot.Axis {
  function labels(): string[] {
    const { x } = data();
    return x.kind === "category" ? x.labels : [];
  }
  switch (data().x.kind) {
    case "number":
      return { space: 90, values: (_, ticks) => ticks.map(String) };
    case "clock":
      return { space: 90, size: 22, values: (_, ticks) => ticks.map(clockTime) };
    case "timestamp":
      return { space: 100, size: 40, values: (_, ticks, _axis, _space, step) => timeLabels(ticks, step) };
    case "category":
      return {
        space: () => Math.min(56, characterWidth * (1 + Math.max(2, ...labels().map(({ length }) => length)))),
        incrs: wholeSteps,
        values(_, ticks, _axis, space) {
          const room = Math.max(3, Math.floor(space / characterWidth) - 1);
          const fit = (label = "") => (label.length > room ? `${beginning(label, room - 1)}…` : label);
          return ticks.map((tick) => fit(labels()[tick]));
        },
      };
  }
}

function xRange(x: XAxis, min: number, max: number): uPlot.Range.MinMax {
  if (x.kind === "category") return [-0.5, x.values.length - 0.5];
  if (x.kind !== "clock") return [min, max];
  const end = x.values.at(-1) ?? Date.now();
  return [Math.min(x.values[0] ?? end, end - leastClockMs), end];
}

function barRange(_: uPlot, min: number, max: number): uPlot.Range.MinMax {
  return [Math.min(0, min * 1.05), max > 0 ? max * 1.1 : min < 0 ? 0 : 1];
}

/** The bars of one series among several that stand side by side. */
function bars(index: number, among: number): uPlot.Series.PathBuilder {
  const width = 0.76 / among;
  return uPlot.paths.bars!({
    disp: {
      x0: { unit: 1, values: (plot) => Array.from(plot.data[0], (x) => x - 0.38 + index * width) },
      size: { unit: 1, values: () => [among > 1 ? width * 0.92 : width] },
    },
  });
}

/** The options read the data through a function, because they outlive each set of values. */
export function chartOptions(data: () => ChartData): Omit<uPlot.Options, "width" | "height"> {
  const { kind, x, series, small } = data();
  const axis: uPlot.Axis = { stroke: colorOf("--muted"), font: `11px ${getComputedStyle(document.body).fontFamily}`, ticks: { show: false }, gap: 6 };
  return {
    ms: 1,
    ...(x.kind === "timestamp" && { tzDate: (ms: number) => uPlot.tzDate(new Date(ms), "Etc/UTC") }),
    padding: [10, small ? 22 : 32, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: !small && x.kind !== "category" }, points: kind === "bar" ? { show: false } : { size: 7 } },
    scales: {
      x: { time: x.kind === "timestamp" || x.kind === "clock", range: (_, min, max) => xRange(data().x, min, max) },
      y: small ? { range: (_, _min, max) => [0, Math.max(leastSmallTop, max * 1.1)] } : kind === "bar" ? { range: barRange } : {},
    },
    axes: [
      { ...axis, size: 28, grid: { show: false }, ...xAxis(data) },
      {
        ...axis,
        space: small ? 28 : 44,
        grid: { stroke: colorOf("--line"), width: 1 },
        values: (_, ticks) => numberLabels(ticks),
        size: (_, labels: string[] | null) => 14 + characterWidth * Math.max(3, ...(labels ?? []).map(({ length }) => length)),
      },
    ],
    series: [
      {},
      ...series.map(({ color: token }, i): uPlot.Series => {
        const color = colorOf(token ?? seriesColors[i % seriesColors.length]!);
        if (kind === "bar") return { fill: color, width: 0, paths: bars(i, series.length), points: { show: false } };
        const wash = color.replace("rgb(", "rgba(").replace(")", ", 0.1)");
        return { stroke: color, width: 1.5, fill: series.length === 1 ? wash : undefined, spanGaps: !small, points: small ? { show: false } : { size: 4, space: 16, fill: color } };
      }),
    ],
  };
}
