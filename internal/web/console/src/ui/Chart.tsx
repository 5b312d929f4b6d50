import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { useDark } from "../theme";
import { chartOptions, describeX, seriesColors, type ChartData } from "./chartOptions";
import { useSize } from "./useSize";

interface Props extends ChartData {
  /** What it shows, for screen readers. */
  label: string;
}

const exact = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 12 });

/** A line or bar chart that fills .chart. New values are drawn in place; the pointer or the arrow keys read them. */
export function Chart({ label, ...data }: Props) {
  const { kind, x, series, format = exact.format } = data;
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(data);
  latest.current = data;
  const [cursor, setCursor] = useState<{ index: number; left: number } | undefined>(undefined);
  const { width, height } = useSize(host);
  const dark = useDark();
  const aligned = () => [x.values, ...series.map(({ values }) => values)] as uPlot.AlignedData;

  function onCursor({ cursor: { idx, left = 0 }, over }: uPlot) {
    setCursor(typeof idx === "number" ? { index: idx, left: left + over.offsetLeft } : undefined);
  }

  useLayoutEffect(() => {
    const options = chartOptions(() => latest.current);
    const made = new uPlot({ ...options, width, height, hooks: { setCursor: [onCursor] } }, aligned(), host.current!);
    plot.current = made;
    return () => made.destroy();
  }, [dark, kind, x.kind, data.small, JSON.stringify(series.map(({ name, color }) => [name, color]))]);
  useLayoutEffect(() => plot.current!.setSize({ width, height }), [width, height]);
  useLayoutEffect(() => plot.current!.setData(aligned()), [x.values, ...series.map(({ values }) => values)]);

  function onKeyDown(event: KeyboardEvent) {
    const last = x.values.length - 1;
    const from = cursor?.index;
    const to = { ArrowLeft: (from ?? last + 1) - 1, ArrowRight: (from ?? -1) + 1, Home: 0, End: last }[event.key];
    if (to === undefined || last < 0) return;
    event.preventDefault();
    plot.current!.setCursor({ left: plot.current!.valToPos(x.values[Math.max(0, Math.min(to, last))]!, "x"), top: 1 });
  }

  const swatch = (i: number) => <span class="swatch" style={{ background: `var(${series[i]!.color ?? seriesColors[i % seriesColors.length]})` }} />;
  return (
    <figure class="chart">
      <div
        class="chart-area"
        role="group"
        aria-label={label}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onBlur={() => plot.current?.setCursor({ left: -10, top: -10 })}
      >
        <div ref={host} class="chart-canvas" />
        {cursor && cursor.index < x.values.length && (
          <div class="chart-tip" role="status" style={cursor.left < width / 2 ? { left: `${cursor.left + 12}px` } : { right: `${width - cursor.left + 12}px` }}>
            <p>{describeX(x, cursor.index)}</p>
            {series.map(({ name, values }, i) => (
              <p>
                {swatch(i)}
                <span>{name}</span>
                <b>{typeof values[cursor.index] === "number" ? format(values[cursor.index]!) : "–"}</b>
              </p>
            ))}
          </div>
        )}
      </div>
      {series.length > 1 && (
        <figcaption>
          {series.map(({ name }, i) => (
            <span>
              {swatch(i)}
              {name}
            </span>
          ))}
        </figcaption>
      )}
    </figure>
  );
}

interface PlotProps {
  label: string;
  /** Milliseconds since 1970, rising. */
  times: number[];
  /** Null leaves a gap. */
  values: (number | null)[];
  color?: string;
  format?(value: number): string;
}

/** One figure over the last minutes, in local time and from zero up. It is 8rem high unless .plot says otherwise. */
export function Plot({ label, times, values, color, format }: PlotProps) {
  return (
    <div class="plot">
      <Chart small kind="line" label={label} x={{ kind: "clock", values: times }} series={[{ name: label, values, color }]} format={format} />
    </div>
  );
}
