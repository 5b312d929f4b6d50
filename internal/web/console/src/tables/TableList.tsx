import { useState } from "preact/hooks";
import { listStatuses, type Status } from "../api/tables";
import { count, rate, sentence, size } from "../format";
import { href } from "../router";
import { Empty } from "../ui/Empty";
import { Icon } from "../ui/Icon";
import { Pending, Problem } from "../ui/Problem";
import { usePoll } from "../usePoll";
import { ViewList } from "../views/ViewList";
import { HealthBadge } from "./Health";
import { rateOf, record } from "./trend";

async function load(signal: AbortSignal) {
  const tables = await listStatuses(signal);
  for (const status of tables) record(status.tableName, status);
  return tables;
}

export function TableList() {
  const tables = usePoll(load, []);
  const [filter, setFilter] = useState("");
  const newTable = (
    <a class="button primary" href={href("new")}>
      <Icon name="plus" />
      New table
    </a>
  );
  if (tables.value?.length === 0) {
    return (
      <Empty icon="table" title="No tables yet">
        <p>Pick a Kafka topic or paste some JSON, and Gamay proposes the table.</p>
        {newTable}
      </Empty>
    );
  }
  const wanted = filter.trim().toLowerCase();
  const shown = tables.value?.filter(({ tableName, topic, postgres }) => `${tableName} ${topic ?? postgres?.table ?? ""}`.toLowerCase().includes(wanted));
  return (
    <div class="page">
      <header class="row tables-header">
        <h1>Tables</h1>
        <span class="spacer" />
        <input type="search" aria-label="Filter the tables" placeholder="Filter" value={filter} onInput={(event) => setFilter(event.currentTarget.value)} />
        {newTable}
      </header>
      {shown ? <Problem of={tables} title="These figures are out of date" /> : <Pending of={tables} />}
      {shown && (
        <div class="card sheet">
          <table class="list table-list">
            <thead>
              <tr>
                <th>Table</th>
                <th>Health</th>
                <th class="number">Rows</th>
                <th class="number size">Size</th>
                <th class="number rate">Ingest rate</th>
                <th class="number">Lag</th>
                <th class="number">Rejected</th>
              </tr>
            </thead>
            <tbody>
              {shown.map((status) => (
                <TableRow key={status.tableName} table={status.tableName} status={status} stale={!!tables.error} />
              ))}
            </tbody>
          </table>
          {shown.length === 0 && <p class="pending">No table or topic has that in its name.</p>}
        </div>
      )}
      {shown && <ViewList wanted={wanted} />}
    </div>
  );
}

function TableRow({ table, status, stale }: { table: string; status: Status; stale: boolean }) {
  const trouble = status.ingestionStatus.errorMessage || status.warnings?.[0];
  return (
    <tr>
      <th scope="row">
        <a href={href("tables", table)}>{table}</a>
        <p class="muted">{status.postgres ? `${status.postgres.table} in PostgreSQL` : (status.topic ?? "Pushed over HTTP")}</p>
      </th>
      <td>
        <HealthBadge status={stale ? undefined : status} />
        {trouble && <p class="trouble">{sentence(trouble)}</p>}
      </td>
      <td class="number rows">{count(status.rows)}</td>
      <td class="number size">{size(status.bytes)}</td>
      <td class="number rate">{rate(rateOf(table))}</td>
      <td class="number lag">{status.partitions.length > 0 ? (status.postgres ? size : count)(status.lag) : "–"}</td>
      <td class="number">
        {status.rejected > 0 ? (
          <a class="rejected" href={href("tables", table, "rejected")} aria-label={`${count(status.rejected)} rejected by ${table}`}>
            {count(status.rejected)}
          </a>
        ) : (
          0
        )}
      </td>
    </tr>
  );
}
