import { useMemo, useState } from "preact/hooks";
import type { Cell, Result } from "../api/query";
import { count, counted, duration } from "../format";
import { LongText } from "../LongText";

const pageRows = 200;
const cellCharacters = 80;
const numeric = new Set(["INT", "LONG", "FLOAT", "DOUBLE", "BIG_DECIMAL"]);

/** A result, one page at a time, so that its size does not matter to the browser. */
export function ResultGrid({ result }: { result: Result }) {
  const [first, setFirst] = useState(0);
  const end = Math.min(first + pageRows, result.rowCount);
  const page = useMemo(() => <Page key={first} result={result} first={first} end={end} />, [result, first]);
  return (
    <>
      <div class="summary">
        <p role="status">
          <strong>{counted(result.rowCount, "row")}</strong> in {duration(result.timeMs)}
          {result.rowsInTable > 0 && (
            <span>
              {count(result.rowsScanned)} of {counted(result.rowsInTable, "row")} scanned
            </span>
          )}
        </p>
        {result.rowCount > pageRows && (
          <nav aria-label="Pages of the result">
            <span role="status">
              Showing {count(first + 1)}–{count(end)}
            </span>
            <button disabled={first === 0} onClick={() => setFirst(first - pageRows)}>
              Previous
            </button>
            <button id="next-page" disabled={end === result.rowCount} onClick={() => setFirst(end)}>
              Next
            </button>
          </nav>
        )}
      </div>
      {page}
    </>
  );
}

function Page({ result, first, end }: { result: Result; first: number; end: number }) {
  const alignments = result.columns.map(({ type }) => (numeric.has(type) ? "number" : undefined));
  const indexes = Array.from({ length: end - first }, (_, i) => first + i);
  return (
    <div class="grid" role="region" aria-label="Rows" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th scope="col" class="index" aria-label="Row" />
            {result.columns.map(({ name, type }, i) => (
              <th scope="col" class={alignments[i]}>
                {name}
                <span class="type">{type}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {indexes.map((index) => (
            <tr>
              <th scope="row" class="index">
                {index + 1}
              </th>
              {result.row(index).map((cell, i) => (
                <td class={alignments[i]}>
                  <Value cell={cell} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {result.rowCount === 0 && <p class="notice">No rows match.</p>}
    </div>
  );
}

function Value({ cell }: { cell: Cell }) {
  return cell === null ? <span class="null">NULL</span> : <LongText text={cell} limit={cellCharacters} />;
}
