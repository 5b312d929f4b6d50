import { useState } from "preact/hooks";
import { getVersions, keyParams } from "../api/inspection";
import { runQuery } from "../api/query";
import { beginning } from "../format";
import { href, navigate, useRoute } from "../router";
import { quoteName } from "../sql/names";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Pending } from "../ui/Problem";
import { usePoll } from "../usePoll";
import { VersionTable } from "./VersionTable";

function versionsHref(table: string, key: string[]): string {
  return `${href("tables", table, "versions")}?${keyParams(key)}`;
}

/** Why a row is the way it is. The key is in the address, so that it can be shared. */
export function Versions({ table, keyColumns }: { table: string; keyColumns: string[] | undefined }) {
  const key = useRoute().params.getAll("key");
  const [lookups, setLookups] = useState(0);
  if (!keyColumns) {
    return (
      <Empty icon="key" title="This table has no versions">
        <p>Only in an upsert table does a row take another's place.</p>
      </Empty>
    );
  }

  function lookUp(typed: string[]) {
    if (JSON.stringify(typed) === JSON.stringify(key)) setLookups(lookups + 1);
    else navigate(versionsHref(table, typed));
  }

  return (
    <>
      <KeyForm columns={keyColumns} current={key} onSubmit={lookUp} />
      {key.length > 0 ? <Lookup key={JSON.stringify(key)} table={table} values={key} lookups={lookups} /> : <SomeKeys table={table} columns={keyColumns} />}
    </>
  );
}

function KeyForm({ columns, current, onSubmit }: { columns: string[]; current: string[]; onSubmit(key: string[]): void }) {
  const shown = JSON.stringify(current);
  const [edit, setEdit] = useState({ of: shown, values: current });
  const typed = columns.map((_, i) => (edit.of === shown ? edit.values : current)[i] ?? "");
  function submit(event: Event) {
    event.preventDefault();
    setEdit({ of: JSON.stringify(typed), values: typed });
    onSubmit(typed);
  }
  return (
    <form class="row key-form" onSubmit={submit}>
      {columns.map((column, i) => (
        <label key={column} class="row">
          <code>{column}</code>
          <input
            class="mono"
            autocomplete="off"
            spellcheck={false}
            value={typed[i]}
            onInput={({ currentTarget: { value } }) => setEdit({ of: shown, values: typed.map((part, j) => (j === i ? value : part)) })}
          />
        </label>
      ))}
      <Button type="submit" icon="search">
        Look up
      </Button>
    </form>
  );
}

function Lookup({ table, values, lookups }: { table: string; values: string[]; lookups: number }) {
  const polled = usePoll((signal) => getVersions(table, values, signal), [lookups], Infinity);
  if (!polled.value || polled.error) return <Pending of={polled} />;
  if (polled.value.versions.length > 0) return <VersionTable {...polled.value} />;
  return polled.value.complete ? (
    <Empty icon="search" title="No version of this key is stored">
      <p>It never arrived, a filter dropped it, or it was removed and merged away.</p>
      <a href={href("tables", table, "rejected")}>Look among the rejected messages</a>
    </Empty>
  ) : (
    <Empty icon="clock" title="The search ran out of time">
      <p>The newest part of the table has no version of this key.</p>
    </Empty>
  );
}

/** Offers keys to start from. It reads few rows, however large the table is. */
function SomeKeys({ table, columns }: { table: string; columns: string[] }) {
  const names = columns.map(quoteName).join(", ");
  const sql = `SET skipUpsert = true; SELECT ${names} FROM (SELECT ${names} FROM ${quoteName(table)} LIMIT 20000) AS stored GROUP BY ${names} ORDER BY count(*) DESC LIMIT 8`;
  const { value: result } = usePoll((signal) => runQuery(sql, signal, true), [], Infinity);
  const keys = Array.from({ length: result?.rowCount ?? 0 }, (_, i) => result!.row(i).map((cell) => cell ?? ""));
  return (
    <Empty icon="key" title="See why a row is the way it is">
      <p>Give a key to see each stored version of it, what changed, and the message that it came from.</p>
      <div class="row some-keys">
        {keys.length > 0 && "Try"}
        {keys.map((key) => (
          <a class="button small" href={versionsHref(table, key)}>
            {beginning(key.join(", "), 40) || "(empty)"}
          </a>
        ))}
      </div>
    </Empty>
  );
}
