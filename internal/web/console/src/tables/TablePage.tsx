import { useRef, useState } from "preact/hooks";
import { notFound } from "../api/http";
import { getStatus, type Status } from "../api/tables";
import { compact } from "../format";
import { href, navigate } from "../router";
import { Empty } from "../ui/Empty";
import { Pending, Problem } from "../ui/Problem";
import { Tabs } from "../ui/Tabs";
import { usePoll } from "../usePoll";
import { Actions } from "./Actions";
import { ConfigEditor } from "./ConfigEditor";
import { HealthBadge, HealthNotices } from "./Health";
import { RebuildProgress, ReloadProgress, SnapshotProgress } from "./Jobs";
import { Overview } from "./Overview";
import { Rejected } from "./Rejected";
import { Segments } from "./Segments";
import { record } from "./trend";
import { Versions } from "./Versions";

function tabsOf({ segments, rejected }: Status) {
  return [
    { id: "overview", label: "Overview" },
    { id: "segments", label: "Segments", note: compact(segments.sealed + segments.consuming) },
    { id: "rejected", label: "Rejected", note: compact(rejected) },
    { id: "versions", label: "Key versions" },
    { id: "config", label: "Config" },
  ] as const;
}

export function TablePage({ table, tab }: { table: string; tab: string | undefined }) {
  const [changes, setChanges] = useState(0);
  const [reloadJob, setReloadJob] = useState("");
  const [rebuilds, setRebuilds] = useState(0);
  const configOpened = useRef(false); // it then stays, so that edits survive a look at another tab

  async function load(signal: AbortSignal) {
    const status = await getStatus(table, signal);
    record(table, status);
    return status;
  }
  const polled = usePoll(load, [changes], 1000);
  const status = polled.value;
  if (polled.status === notFound) {
    return (
      <Empty icon="search" title="There is no such table">
        <p>{polled.error}</p>
        <a href={href("tables")}>See all tables</a>
      </Empty>
    );
  }
  if (!status) {
    return (
      <div class="page">
        <Pending of={polled} />
      </div>
    );
  }

  const tabs = tabsOf(status);
  const current = tabs.find(({ id }) => id === tab) ?? tabs[0];
  configOpened.current ||= current.id === "config";
  return (
    <div class="page table-page">
      <header class="row">
        <div class="table-title">
          <div class="row">
            <h1>{table}</h1>
            <HealthBadge status={polled.error ? undefined : status} />
          </div>
          <Summary status={status} />
        </div>
        <Actions table={table} status={status} onChange={() => setChanges((n) => n + 1)} onReload={setReloadJob} onRebuild={() => setRebuilds((n) => n + 1)} />
      </header>
      <Problem of={polled} title="These figures are out of date" />
      <HealthNotices status={status} />
      {status.postgres && <SnapshotProgress postgres={status.postgres} />}
      <RebuildProgress key={rebuilds} table={table} status={status} justStarted={rebuilds > 0} />
      {reloadJob && <ReloadProgress key={reloadJob} job={reloadJob} onDismiss={() => setReloadJob("")} />}
      <Tabs label="About the table" tabs={tabs} current={current.id} onPick={(id) => navigate(href("tables", table, id))} />
      <div class="table-panel" role="tabpanel" aria-label={current.label}>
        {current.id === "overview" && <Overview table={table} status={status} />}
        {current.id === "segments" && <Segments table={table} status={status} />}
        {current.id === "rejected" && <Rejected table={table} total={status.rejected} changes={changes} />}
        {current.id === "versions" && <Versions table={table} keyColumns={status.upsertKey} />}
        {configOpened.current && <ConfigEditor table={table} hidden={current.id !== "config"} />}
      </div>
    </div>
  );
}

function Summary({ status: { topic, postgres, upsertKey } }: { status: Status }) {
  const source = topic ?? postgres?.table;
  return (
    <p class="muted">
      {source ? (
        <>
          Reads <code>{source}</code>
          {postgres && " in PostgreSQL"}
        </>
      ) : (
        "Takes pushes over HTTP"
      )}
      {upsertKey && (
        <>
          , and keeps the latest row of each <code>{upsertKey.join(", ")}</code>
        </>
      )}
    </p>
  );
}
