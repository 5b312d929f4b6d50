import { urlOf } from "../api/http";
import type { Partition, Status } from "../api/tables";
import { Columns } from "../configs/Columns";
import { ago, count, rate, size } from "../format";
import { CopyButton } from "../ui/Button";
import { Plot } from "../ui/Chart";
import { Figure } from "../ui/Figure";
import { Slot } from "./Slot";
import { rateOf, trendOf } from "./trend";

export function Overview({ table, status }: { table: string; status: Status }) {
  const streams = status.topic !== undefined || status.postgres !== undefined;
  const lagIn = status.postgres ? size : count;
  return (
    <>
      <div class="figures">
        <section class="card" data-figure="rows">
          <Figure name="Rows" value={count(status.rows)} note={`in ${size(status.bytes)}`} />
          <Plot label="Rows" color="--series-2" {...trendOf(table, "rows")} />
        </section>
        <section class="card" data-figure="rate">
          <Figure name="Ingest rate" value={rate(rateOf(table))} note="inserts, updates and deletes" />
          <Plot label="Rows a second" format={rate} {...trendOf(table, "rate")} />
        </section>
        {streams && (
          <section class="card" data-figure="lag">
            <Figure name="Lag" value={status.partitions.length > 0 ? lagIn(status.lag) : "–"} note={`${status.postgres ? "of WAL" : "messages"} still to read`} />
            <Plot label="Lag" format={status.postgres && size} color="--series-3" {...trendOf(table, "lag")} />
          </section>
        )}
      </div>
      <div class="overview-lists">
        {status.postgres ? <Slot postgres={status.postgres} /> : streams ? <Partitions partitions={status.partitions} /> : <HowToPush table={table} />}
        <Columns table={table} />
      </div>
    </>
  );
}

function Partitions({ partitions }: { partitions: Partition[] }) {
  return (
    <section class="card sheet partitions">
      <h2>Partitions</h2>
      <table class="list">
        <thead>
          <tr>
            <th>Partition</th>
            {["Oldest offset", "Next to read", "End", "Lag", "Last message"].map((heading) => (
              <th class="number">{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {partitions.map(({ partition, firstOffset, nextOffset, endOffset, lag, lastRecordTime }) => (
            <tr key={partition}>
              <td>{partition}</td>
              {[firstOffset, nextOffset, endOffset, lag].map((figure) => (
                <td class="number">{count(figure)}</td>
              ))}
              <td class="number" title={lastRecordTime}>
                {lastRecordTime ? ago(lastRecordTime) : "–"}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {partitions.length === 0 && <p class="pending">The topic has not been found yet.</p>}
    </section>
  );
}

function HowToPush({ table }: { table: string }) {
  const command = `curl ${urlOf(`ingest/${encodeURIComponent(table)}`)} --data-binary @rows.jsonl`;
  return (
    <section class="card sheet">
      <h2>Push rows</h2>
      <div class="snippet">
        <p class="muted">This table reads no topic. Send it a JSON object, an array of them, or JSON Lines.</p>
        <div class="row">
          <pre class="spacer">{command}</pre>
          <CopyButton small text={command} />
        </div>
      </div>
    </section>
  );
}
