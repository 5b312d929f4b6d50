import { runQuery, type Result } from "../api/query";
import { count } from "../format";
import { analyzing } from "../sql/statements";
import { Empty } from "../ui/Empty";
import { LongText } from "../ui/LongText";
import { Problem } from "../ui/Problem";
import { usePoll } from "../usePoll";
import type { Request } from "./useQuery";

/** Runs a query again, under EXPLAIN ANALYZE. */
export function Analysis({ request }: { request: Request }) {
  const plan = usePoll((signal) => runQuery(analyzing(request.sql).sql, signal, request.fromLink), [request], Infinity);
  if (plan.error) {
    return (
      <div class="failure">
        <Problem of={plan} />
      </div>
    );
  }
  return plan.value ? <PlanView plan={plan.value} /> : <Empty title="Running the query again, with timings…" />;
}

/** The answer to EXPLAIN: each operator above its inputs, with its share of the time if it was analyzed. */
export function PlanView({ plan }: { plan: Result }) {
  const rows = Array.from({ length: plan.rowCount }, (_, i) => plan.row(i));
  if (plan.columns[0]?.name !== "Operator") return <pre class="plan">{rows[0]?.at(-1)}</pre>; // the multi-stage shape

  const operators = rows.map(([text, , , produced, ms]) => {
    const [, indent = "", name, detail = ""] = /^( *)((?:[a-z]+ ){1,3}join\b|(?:partial |final )?\w*)(.*)$/s.exec(text ?? "") ?? [];
    return { depth: indent.length / 2, name, detail, produced: Number(produced), ms: Number(ms) };
  });
  const timed = plan.columns.length > 3;
  const total = operators.reduce((sum, { ms }) => sum + ms, 0);
  return (
    <div class="plan" role="region" aria-label="Plan" tabIndex={0}>
      <table class="list">
        <thead>
          <tr>
            <th>Operator</th>
            {timed && (
              <>
                <th class="number">Rows out</th>
                <th class="number">Own time</th>
                <th>Share of the time</th>
              </>
            )}
          </tr>
        </thead>
        <tbody>
          {operators.map(({ depth, name, detail, produced, ms }) => (
            <tr>
              <td>
                <div class={depth > 0 ? "operator input" : "operator"} style={{ marginLeft: `${depth * 1.1}rem` }}>
                  <b>{name}</b>
                  <code>
                    <LongText text={detail.trim()} limit={300} />
                  </code>
                </div>
              </td>
              {timed && (
                <>
                  <td class="number produced">{count(produced)}</td>
                  <td class="number">{ms.toFixed(2)} ms</td>
                  <td class="share">
                    <span class="track">
                      <span style={{ width: `${(100 * ms) / total || 0}%` }} />
                    </span>
                    {Math.round((100 * ms) / total) || 0}%
                  </td>
                </>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
