import { useState } from "preact/hooks";
import type { Rejection } from "../api/inspection";
import { count, counted } from "../format";
import { Button, CopyButton } from "../ui/Button";
import { LongText } from "../ui/LongText";
import { MessageBody, unwrap } from "./MessageBody";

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
  const { topic, partition, offset, key, value, valueBase64, bytes, clipped, reason, time } = message;
  const [open, setOpen] = useState(false);
  return (
    <li class="card">
      <div>
        <p class="reason">{reason}</p>
        <p class="origin">{topic ? `${topic}, partition ${partition}, offset ${offset}` : `Message ${count(offset + 1)} of a push`}</p>
        <p class="muted">{new Date(time).toLocaleString()}</p>
        {clipped && <p class="muted">Only the beginning of its {counted(bytes, "byte")} was kept.</p>}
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
