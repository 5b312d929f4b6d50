import { useState } from "preact/hooks";
import { getRejections } from "../api/inspection";
import { count, counted } from "../format";
import { RejectionList } from "../messages/RejectionList";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Pending, Problem } from "../ui/Problem";
import { usePoll } from "../usePoll";

/** The list holds still while it is read, and offers the messages that have come since. */
export function Rejected({ table, total, changes }: { table: string; total: number; changes: number }) {
  const [loads, setLoads] = useState(0);
  const [filter, setFilter] = useState("");
  const polled = usePoll((signal) => getRejections(table, signal), [loads, changes, total > 0], Infinity);
  const rejections = polled.value;
  if (!rejections) return <Pending of={polled} />;
  if (rejections.total === 0) {
    return (
      <Empty icon="check" title="Nothing was rejected">
        <p>A message that cannot become a row is counted, and kept here with the reason.</p>
      </Empty>
    );
  }
  const { messages } = rejections;
  const shown = messages.filter(({ reason, key, value }) => [reason, key, value].some((text) => text.toLowerCase().includes(filter.toLowerCase())));
  return (
    <>
      <div class="row">
        <p class="muted spacer rejected-count">{describe(rejections.total, messages.length)}</p>
        {total > rejections.total && (
          <Button icon="refresh" onClick={() => setLoads(loads + 1)}>
            Show {count(total - rejections.total)} newer
          </Button>
        )}
        <input type="search" aria-label="Find in the reasons and messages" placeholder="Find" value={filter} onInput={(event) => setFilter(event.currentTarget.value)} />
      </div>
      <Problem of={polled} />
      {shown.length > 0 && <RejectionList messages={shown} />}
      {shown.length === 0 && filter && <p class="pending">None of these has that text.</p>}
    </>
  );
}

function describe(total: number, kept: number): string {
  const all = counted(total, "message");
  if (kept === 0) return `${all} did not become rows. None is kept since the table was purged.`;
  return kept < total ? `The latest ${count(kept)} of ${all}, newest first.` : `${all}, newest first.`;
}
