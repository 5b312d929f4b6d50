import { useState } from "preact/hooks";
import type { Cluster, PlacedTable, Replica, Shard } from "../api/cluster";
import { age, count, counted, sentence, size } from "../format";
import { href } from "../router";
import { Badge, type Tone } from "../ui/Badge";
import { Button } from "../ui/Button";
import { readyIn, worstFirst } from "./trouble";

const tablesAtOnce = 50;

const states: Record<Replica["state"], [name: string, tone: Tone]> = {
  READY: ["Ready", "good"],
  CATCHING_UP: ["Catching up", "warn"],
  RESTORING: ["Restoring", "warn"],
  STARTING: ["Starting", "neutral"],
  FAILED: ["Failed", "bad"],
  ABSENT: ["Absent", "bad"],
};

type Names = (member: string) => string;

/** Every replica of every table. */
export function Placement({ cluster: { tables, members } }: { cluster: Cluster }) {
  const [filter, setFilter] = useState("");
  const [shown, setShown] = useState(tablesAtOnce);
  const names = new Map(members.map(({ id, name }) => [id, name]));
  const nameOf: Names = (member) => names.get(member) ?? member;
  const wanted = filter.trim().toLowerCase();
  const found = worstFirst(tables).filter(({ tableName, shards, rebuild = [] }) => {
    const servers = [...shards, ...rebuild].flatMap(({ replicas }) => replicas.map(({ member }) => nameOf(member)));
    return [tableName, ...servers].some((text) => text.toLowerCase().includes(wanted));
  });
  return (
    <section class="placement">
      <header class="row">
        <h2 class="spacer">Tables</h2>
        <input type="search" aria-label="Find a table or server" placeholder="Find a table or server" value={filter} onInput={(event) => setFilter(event.currentTarget.value)} />
      </header>
      <div class="card sheet">
        <table class="list">
          <thead>
            <tr>
              <th>Table</th>
              <th>Shard</th>
              <th>Server</th>
              <th>State</th>
              <th class="number">Rows</th>
              <th class="number">Lag</th>
              <th class="number">Checkpoint</th>
            </tr>
          </thead>
          {found.slice(0, shown).map((table) => (
            <TableRows key={table.tableName} table={table} nameOf={nameOf} />
          ))}
        </table>
        {found.length === 0 && <p class="pending">{tables.length === 0 ? "There are no tables yet." : "No table has that in its name, or in that of a server."}</p>}
      </div>
      {found.length > shown && <Button onClick={() => setShown(shown * 4)}>Show more of the {count(found.length)}</Button>}
    </section>
  );
}

/** A shard that no server holds still takes a row. */
function rowsOf({ replicas }: Shard): (Replica | undefined)[] {
  return replicas.length > 0 ? replicas : [undefined];
}

function TableRows({ table: { tableName, replication, shards, rebuild = [] }, nameOf }: { table: PlacedTable; nameOf: Names }) {
  const rows = [...shards, ...rebuild].flatMap((shard) => rowsOf(shard).map((replica, i) => ({ shard, replica, opensShard: i === 0 })));
  return (
    <tbody data-table={tableName}>
      {rows.map(({ shard, replica, opensShard }, i) => (
        <tr class={opensShard ? "opens-shard" : undefined}>
          {i === 0 && (
            <th key="table" scope="rowgroup" rowSpan={rows.length}>
              <a href={href("tables", tableName)}>{tableName}</a>
              <p class="muted">
                {counted(shards.length, "shard")}, replication {replication}
              </p>
            </th>
          )}
          {opensShard && <ShardCell shard={shard} replication={replication} rebuilding={rebuild.includes(shard)} />}
          {replica ? (
            <ReplicaCells replica={replica} server={nameOf(replica.member)} />
          ) : (
            <td class="muted" colSpan={4}>
              No server holds it
            </td>
          )}
          {opensShard && <CheckpointCell shard={shard} />}
        </tr>
      ))}
    </tbody>
  );
}

function ShardCell({ shard, replication, rebuilding }: { shard: Shard; replication: number; rebuilding: boolean }) {
  const ready = readyIn(shard);
  return (
    <td class="shard" rowSpan={rowsOf(shard).length}>
      {shard.shard}{" "}
      {rebuilding && <Badge tone="accent">rebuild</Badge>}
      {!rebuilding && ready < replication && <Badge tone={ready === 0 ? "bad" : "warn"}>{`${ready} of ${replication} ready`}</Badge>}
    </td>
  );
}

function ReplicaCells({ replica: { state, error, rows, lag }, server }: { replica: Replica; server: string }) {
  const [name, tone] = states[state];
  return (
    <>
      <td class="server">{server}</td>
      <td class="state">
        <Badge tone={error && tone === "good" ? "warn" : tone} dot>
          {name}
        </Badge>
        {error && <p class="cause">{sentence(error)}</p>}
      </td>
      <td class="number rows">{rows === undefined ? "–" : count(rows)}</td>
      <td class="number lag">{lag === undefined ? "–" : count(lag)}</td>
    </>
  );
}

function CheckpointCell({ shard }: { shard: Shard }) {
  const { checkpoint, checkpointError } = shard;
  return (
    <td class="number checkpoint" rowSpan={rowsOf(shard).length}>
      {checkpointError && <Badge tone="bad">Failing</Badge>}{" "}
      {checkpoint ? (
        <time dateTime={checkpoint.taken} title={checkpoint.taken}>
          {age(checkpoint.ageSeconds)}
          <span class="muted"> · {size(checkpoint.bytes)}</span>
        </time>
      ) : (
        <span class="muted">None yet</span>
      )}
    </td>
  );
}
