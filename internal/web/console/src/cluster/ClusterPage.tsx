import { useState } from "preact/hooks";
import { getCluster, type Cluster } from "../api/cluster";
import { counted, sentence } from "../format";
import { Badge, type Tone } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Notice } from "../ui/Notice";
import { Pending, Problem } from "../ui/Problem";
import { usePoll } from "../usePoll";
import { Members } from "./Members";
import { Placement } from "./Placement";
import { isDegraded, unservedShards } from "./trouble";

/** One lost server can bring a warning for every shard that it held. */
const warningsAtOnce = 5;

export function ClusterPage() {
  const [changes, setChanges] = useState(0);
  const polled = usePoll(getCluster, [changes]);
  const cluster = polled.value;
  if (!cluster) {
    return (
      <div class="page">
        <Pending of={polled} />
      </div>
    );
  }
  if (!cluster.clustered) {
    return (
      <Empty icon="cluster" title="There is no cluster">
        <p>
          This is a standalone server, which holds all of its tables itself. Servers that are started with <code>--etcd</code> form a cluster.
        </p>
      </Empty>
    );
  }

  const [health, tone] = polled.error ? (["Unknown", "neutral"] as const) : healthOf(cluster);
  const self = cluster.members.find(({ id }) => id === cluster.self);
  return (
    <div class="page cluster">
      <header>
        <div class="row">
          <h1>Cluster</h1>
          <Badge tone={tone} dot>
            {health}
          </Badge>
        </div>
        <p class="muted">
          {counted(cluster.members.length, "member")} and {counted(cluster.tables.length, "table")}
          {self && `, as ${self.name} sees them`}
        </p>
      </header>
      <Problem of={polled} title="This picture is out of date" />
      <Outage cluster={cluster} />
      <ClusterWarnings lines={cluster.warnings} />
      <Members cluster={cluster} onChange={() => setChanges((n) => n + 1)} />
      <Placement cluster={cluster} />
    </div>
  );
}

function healthOf({ warnings, members, tables }: Cluster): [string, Tone] {
  if (tables.some((table) => unservedShards(table).length > 0)) return ["Partly down", "bad"];
  return warnings.length > 0 || members.some(({ live }) => !live) || tables.some(isDegraded) ? ["Degraded", "warn"] : ["Healthy", "good"];
}

function Outage({ cluster }: { cluster: Cluster }) {
  const down = cluster.tables.filter((table) => unservedShards(table).length > 0);
  if (down.length === 0) return null;
  return (
    <Notice tone="bad" title={`${counted(down.length, "table")} ${down.length === 1 ? "has" : "have"} a shard with no ready replica`}>
      <p>Queries that need such a shard are likely to fail: {down.map(({ tableName }) => tableName).join(", ")}.</p>
    </Notice>
  );
}

function ClusterWarnings({ lines }: { lines: string[] }) {
  const [all, setAll] = useState(false);
  if (lines.length === 0) return null;
  return (
    <Notice tone="warn">
      <ul class="warnings">
        {(all ? lines : lines.slice(0, warningsAtOnce)).map((line) => (
          <li>{sentence(line)}</li>
        ))}
      </ul>
      {lines.length > warningsAtOnce && (
        <button type="button" class="more" aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? "fewer" : `${lines.length - warningsAtOnce} more`}
        </button>
      )}
    </Notice>
  );
}
