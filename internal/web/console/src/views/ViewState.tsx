import type { MaterializedView, SqlView, ViewServer } from "../api/views";
import { duration } from "../format";
import { Badge, type Tone } from "../ui/Badge";

const states: Record<ViewServer["state"], [name: string, tone: Tone]> = {
  BUILDING: ["Building", "warn"],
  READY: ["Ready", "good"],
  FAILED: ["Failed", "bad"],
  ABSENT: ["Absent", "bad"],
};

/** Only a materialized view has a state, and it is not known while the server is silent. */
export function ViewState({ view, stale }: { view: SqlView; stale: boolean }) {
  if (!view.materialized) return null;
  return <StateBadge state={stale ? undefined : view.state} />;
}

export function StateBadge({ state }: { state: ViewServer["state"] | undefined }) {
  const [name, tone] = state ? states[state] : (["Unknown", "neutral"] as const);
  return (
    <Badge tone={tone} dot>
      {name}
    </Badge>
  );
}

export function kindOf(view: SqlView): string {
  if (!view.materialized) return "Computed by each query";
  return view.inputs.length > 0 ? `Materialized from ${view.inputs.join(", ")}` : "Materialized";
}

export function delayOf({ state, behindSeconds }: MaterializedView): string {
  return state === "READY" ? duration(behindSeconds * 1000) : "–";
}
