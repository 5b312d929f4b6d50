import { useMemo } from "preact/hooks";
import { distinctNames, isNumeric, type Rows } from "../api/rows";
import { Button } from "../ui/Button";
import { Chart } from "../ui/Chart";
import { Empty } from "../ui/Empty";
import { buildChart, chooseColumns, mostSeries, type ChartChoice } from "./chartModel";

interface Props {
  rows: Rows;
  choice: ChartChoice;
  onChoose(choice: ChartChoice): void;
}

export function ChartView({ rows, choice, onChoose }: Props) {
  const columns = useMemo(() => chooseColumns(rows, choice), [rows, choice]);
  const chart = useMemo(() => (columns.y.length > 0 ? buildChart(rows, columns) : undefined), [columns]);
  if (!chart || rows.rowCount === 0) {
    return (
      <Empty icon="chart" title="Nothing to draw">
        <p>{chart ? "The result has no rows." : "A chart needs a column of numbers, such as count(*)."}</p>
      </Empty>
    );
  }

  const names = distinctNames(rows);
  const { kind, x, y, by } = columns;
  const choose = (change: ChartChoice) => onChoose({ ...choice, ...change });
  const toggle = (column: number) => choose({ y: (y.includes(column) ? y.filter((i) => i !== column) : [...y, column].slice(-mostSeries)).map((i) => names[i]!) });
  const options = (except: number) => names.map((name, i) => i !== except && <option value={name}>{name}</option>);
  return (
    <div class="chart-view">
      <div class="row chart-controls">
        <div class="choices" role="group" aria-label="Kind of chart">
          <Button small icon="chart" id="line" aria-pressed={kind === "line"} onClick={() => choose({ kind: "line" })}>
            Line
          </Button>
          <Button small icon="bars" id="bar" aria-pressed={kind === "bar"} onClick={() => choose({ kind: "bar" })}>
            Bar
          </Button>
        </div>
        <label>
          X
          <select value={names[x]} onChange={({ currentTarget }) => choose({ x: currentTarget.value })}>
            {options(-1)}
          </select>
        </label>
        <div class="measures" role="group" aria-label="Y">
          <span aria-hidden>Y</span>
          {rows.columns.map(
            ({ type }, i) =>
              isNumeric(type) &&
              (i !== x || y.includes(i)) && (
                <Button small aria-pressed={y.includes(i)} onClick={() => toggle(i)}>
                  {names[i]}
                </Button>
              ),
          )}
        </div>
        <label>
          Split by
          <select value={names[by] ?? ""} onChange={({ currentTarget }) => choose({ by: currentTarget.value })}>
            <option value="">nothing</option>
            {options(x)}
          </select>
        </label>
      </div>
      <Chart label={`${y.map((i) => names[i]).join(", ")} by ${names[x]}`} {...chart.data} />
      {chart.notes.length > 0 && <p class="chart-note">{chart.notes.join(" ")}</p>}
    </div>
  );
}
