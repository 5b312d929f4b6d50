import { useState } from "preact/hooks";
import { getRejections, type Rejection } from "../api/inspection";
import { count, counted } from "../format";
import { Button, CopyButton } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { LongText } from "../ui/LongText";
import { usePoll } from "../usePoll";
import { MessageBody, unwrap } from "./MessageBody";
import { Pending, Problem } from "./Problem";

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

export function RejectionList({ messages }: { messages: Rejection[] }) {
  return (
    <ol class="rejections">
      {messages.map((message) => (
        <RejectionItem key={`${message.time} ${message.partition} ${message.offset}`} message={message} />
      ))}
    </ol>
  );
}

function RejectionItem({ message }: { message: Rejection }) {
  const { topic, partition, offset, key, value, valueBase64, size, clipped, reason, time } = message;
  const [open, setOpen] = useState(false);
  return (
    <li class="card">
      <div>
        <p class="reason">{reason}</p>
        <p class="origin">{topic ? `${topic}, partition ${partition}, offset ${offset}` : `Message ${count(offset + 1)} of a push`}</p>
        <p class="muted">{new Date(time).toLocaleString()}</p>
        {clipped && <p class="muted">Only the beginning of its {counted(size, "byte")} was kept.</p>}
        {valueBase64 && <p class="muted">It is not UTF-8, so it is copied as Base64.</p>}
      </div>
      <div>
        {open ? (
          <MessageBody messageKey={key} value={value} />
        ) : (
          <pre class="value">
            <LongText text={unwrap(value).payload || key} limit={400} />
          </pre>
        )}
      </div>
      <div class="row">
        <Button small kind="plain" icon="braces" aria-pressed={open} onClick={() => setOpen(!open)}>
          Inspect
        </Button>
        <CopyButton small text={valueBase64 ?? value} />
      </div>
    </li>
  );
}
