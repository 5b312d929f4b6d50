import { useState } from "preact/hooks";
import type { Version, Versions } from "../api/inspection";
import { counted } from "../format";
import { Badge, type Tone } from "../ui/Badge";
import { LongText } from "../ui/LongText";
import { Notice } from "../ui/Notice";
import { describePosition, notations, type Notation } from "./position";

const states: Record<Version["state"], { name: string; tone: Tone; meaning: string }> = {
  LIVE: { name: "Live", tone: "good", meaning: "Queries see this row" },
  DELETED: { name: "Deleted", tone: "bad", meaning: "Queries see no row" },
  LATE: { name: "Late", tone: "warn", meaning: "Arrived later, but ranks lower" },
  REPLACED: { name: "Replaced", tone: "neutral", meaning: "Another version won" },
  REMOVED: { name: "Removed", tone: "neutral", meaning: "Truncated, expired or reloaded" },
};

/** Shared by all lookups, since one server mostly follows one kind of database. */
let chosenNotation: Notation = "As stored";

/** For each cell, whether it differs from the row before. A delete holds no real values, and a row that lost changed nothing. */
function changesOf(versions: Version[]): boolean[][] {
  return versions.map((version, i) => {
    const before = version.delete ? undefined : versions.slice(i + 1).find((older) => !older.delete && older.state !== "LATE");
    return version.row.map((cell, column) => before !== undefined && cell !== before.row[column]);
  });
}

function describeSource({ source }: Version): string {
  if (source.type === "KAFKA") return `Partition ${source.partition}, offset ${source.offset}`;
  return { POSTGRES: "PostgreSQL", PUSH: "Push", BACKFILL: "Backfill" }[source.type];
}

/** A key's versions side by side, the newest on the left. */
export function VersionTable({ columns, versions, complete }: Versions) {
  const [onlyChanged, setOnlyChanged] = useState(false);
  const [notation, setNotation] = useState(chosenNotation);
  const changes = changesOf(versions);
  const positioned = versions.some(({ position }) => position);
  const fact = (name: string, describe: (version: Version) => string) => (
    <tr data-fact={name}>
      <th scope="row">{name}</th>
      {versions.map((version) => (
        <td>{describe(version)}</td>
      ))}
    </tr>
  );
  return (
    <>
      <div class="row version-tools">
        <p class="muted spacer">
          {counted(versions.length, "stored version")}, newest first, with <mark>changes</mark> marked. Merges drop all but the latest, so there may have been more.
        </p>
        <label class="choice">
          <input type="checkbox" checked={onlyChanged} onChange={() => setOnlyChanged(!onlyChanged)} />
          Only columns that changed
        </label>
        {positioned && (
          <label class="row">
            Positions
            <select value={notation} onChange={(event) => setNotation((chosenNotation = event.currentTarget.value as Notation))}>
              {Object.keys(notations).map((name) => (
                <option>{name}</option>
              ))}
            </select>
          </label>
        )}
      </div>
      {!complete && <Notice tone="warn">The search reached its limit, so older versions may be missing here.</Notice>}
      <div class="card sheet" role="group" aria-label="Versions" tabIndex={0}>
        <table class="list versions">
          <thead>
            <tr>
              <th>State</th>
              {versions.map(({ state, delete: isDelete }) => (
                <th scope="col">
                  <Badge tone={states[state].tone} dot>
                    {states[state].name}
                    {isDelete && state !== "DELETED" && " delete"}
                  </Badge>
                  <p>{states[state].meaning}</p>
                </th>
              ))}
            </tr>
          </thead>
          <tbody class="facts">
            {fact("Source", describeSource)}
            {positioned && fact("Log position", ({ position }) => (position ? describePosition(position, notation) : "–"))}
            {fact("Segment", ({ segment }) => segment)}
          </tbody>
          <tbody>
            {columns.map(({ name, type }, column) => (
              <tr key={name} hidden={onlyChanged && !changes.some((changed) => changed[column])}>
                <th scope="row">
                  <code>{name}</code> <span class="type">{type}</span>
                </th>
                {versions.map(({ row, delete: isDelete }, i) => {
                  const cell = row[column] ?? null;
                  const value = cell === null ? <span class="null">NULL</span> : <LongText text={cell} limit={160} />;
                  return <td class={isDelete ? "mono of-delete" : "mono"}>{changes[i]![column] ? <mark>{value}</mark> : value}</td>;
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
