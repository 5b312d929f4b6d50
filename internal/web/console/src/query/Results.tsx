import { useState } from "preact/hooks";
import type { Result } from "../api/query";
import { count, counted, duration } from "../format";
import { hasPlan, type Range } from "../sql/statements";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Grid } from "../ui/Grid";
import { Tabs, type Tab } from "../ui/Tabs";
import { ChartView } from "./ChartView";
import { save, type Format } from "./export";
import { FailureView } from "./Failure";
import { Analysis, PlanView } from "./PlanView";
import { givesPlan, type Outcome, type Query, type View } from "./useQuery";

const tabs: Tab<View>[] = [
  { id: "rows", label: "Rows", icon: "table" },
  { id: "chart", label: "Chart", icon: "chart" },
  { id: "plan", label: "Plan", icon: "plan" },
];

interface Props {
  query: Query;
  outcome: Outcome;
  onShow(place: Range): void;
}

/** What came of the last query. */
export function Results({ query, outcome: { request, result, failure }, onShow }: Props) {
  const isPlan = givesPlan(request);
  const offered = tabs.filter(({ id }) => (id === "chart" ? !isPlan : id === "rows" || isPlan || hasPlan(request.sql)));
  const view = offered.some(({ id }) => id === query.view) ? query.view : "rows";
  return (
    <section class="results" aria-label="Result" aria-busy={query.running}>
      {failure && <FailureView sql={request.sql} failure={failure} onShow={onShow} />}
      {!failure && !result && <Empty icon="stop" title="The query was cancelled" />}
      {result && (
        <>
          <header>
            <Tabs label="Views of the result" tabs={offered} current={view} onPick={query.setView} />
            <p class="summary" role={query.refreshSeconds > 0 ? undefined : "status"}>
              <strong>{counted(result.rowCount, isPlan ? "operator" : "row")}</strong> in {duration(result.timeMs)}
              {result.rowsInTable > 0 && (
                <span title="The rows that passed the filters, and all the rows of the tables">
                  {count(result.rowsScanned)} of {counted(result.rowsInTable, "row")} scanned
                </span>
              )}
            </p>
            <Export result={result} format="csv" />
            <Export result={result} format="json" />
          </header>
          <div key={request} class="view" role="tabpanel">
            {view === "rows" && <Grid rows={result} label="Rows" />}
            {view === "chart" && <ChartView rows={result} choice={query.chart} onChoose={query.setChart} />}
            {view === "plan" && (isPlan ? <PlanView plan={result} /> : <Analysis request={request} />)}
          </div>
        </>
      )}
    </section>
  );
}

function Export({ result, format }: { result: Result; format: Format }) {
  const [busy, setBusy] = useState(false);
  function start() {
    if (busy) return;
    setBusy(true);
    void save(result, format).finally(() => setBusy(false));
  }
  return (
    <Button id={format} kind="plain" small icon={busy ? "clock" : "download"} title={`Save every row as ${format.toUpperCase()}`} aria-busy={busy} onClick={start}>
      {format.toUpperCase()}
    </Button>
  );
}
