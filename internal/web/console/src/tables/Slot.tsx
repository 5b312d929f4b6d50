import type { Postgres } from "../api/tables";
import { counted, size } from "../format";

/** Where a table that reads PostgreSQL stands. */
export function Slot({ postgres }: { postgres: Postgres }) {
  const { table, mirror, slot, position, retainedWalBytes, snapshot } = postgres;
  const facts = [
    ["Source table", table],
    ["Mirror", mirror],
    ["Slot", slot],
    snapshot ? ["Snapshot", `${Math.floor(100 * snapshot.fraction)}%, ${counted(snapshot.rows, "row")}`] : ["Read up to", position ?? "–"],
    ["WAL held back", size(retainedWalBytes)],
  ];
  return (
    <section class="card sheet slot">
      <h2>PostgreSQL</h2>
      <table class="list">
        <tbody>
          {facts.map(([name, value]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td>{value}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
