import type { Status } from "../api/tables";
import { counted, sentence, size } from "../format";
import { Badge, type Tone } from "../ui/Badge";
import { Notice } from "../ui/Notice";

function healthOf({ ingestionStatus, stopped, paused, postgres }: Status): [string, Tone] {
  if (stopped) return ["Stopped", "bad"];
  if (ingestionStatus.ingestionState !== "HEALTHY") return ["Unhealthy", "bad"];
  if (paused) return ["Paused", "warn"];
  return postgres?.snapshot ? ["Copying", "warn"] : ["Healthy", "good"];
}

/** Without a status, as when the server has stopped answering, the health is not known. */
export function HealthBadge({ status }: { status: Status | undefined }) {
  const [word, tone] = status ? healthOf(status) : (["Unknown", "neutral"] as const);
  return (
    <span class="health">
      <Badge tone={tone} dot>
        {word}
      </Badge>
    </span>
  );
}

function backlogOf({ postgres, lag }: Status): string {
  if (postgres) return `Every table of the mirror ${postgres.mirror} is paused, and PostgreSQL holds back ${size(postgres.retainedWalBytes)} of WAL for it, and more until it is resumed.`;
  return lag > 0 ? `${counted(lag, "message")} ${lag === 1 ? "waits" : "wait"} in Kafka.` : "Nothing waits in Kafka yet.";
}

/** Says what is wrong with a table, if anything is, and what that means for its queries. */
export function HealthNotices({ status }: { status: Status }) {
  const { ingestionStatus, stopped, paused, postgres, warnings = [] } = status;
  return (
    <>
      {ingestionStatus.errorMessage && (
        <Notice tone="bad" title={stopped ? "The stream has stopped, and will not go on by itself" : "The table may be missing changes"}>
          <p class="cause">{sentence(ingestionStatus.errorMessage)}</p>
          {stopped && <p>Queries go on with the rows that it has. {postgres ? "Rebuild it from a new snapshot." : "Resume the stream, or rebuild the table."}</p>}
        </Notice>
      )}
      {paused && (
        <Notice tone="warn" icon="pause" title="The stream is paused">
          Queries and pushes go on. {backlogOf(status)}
        </Notice>
      )}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {sentence(warning)}
        </Notice>
      ))}
    </>
  );
}
