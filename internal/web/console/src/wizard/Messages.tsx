import { useState } from "preact/hooks";
import { sampleMessages, type Message, type Stream } from "../api/proposals";
import { beginning, counted } from "../format";
import { MessageBody, unwrap } from "../messages/MessageBody";
import { Empty } from "../ui/Empty";
import { Icon } from "../ui/Icon";
import { Pending } from "../ui/Problem";
import { usePoll } from "../usePoll";

/** Real messages of a topic, a line each until they are opened. */
export function Messages({ stream }: { stream: Stream }) {
  const polled = usePoll((signal) => sampleMessages(stream, signal), [], Infinity);
  if (polled.value?.length === 0) {
    return (
      <Empty icon="stream" title="The topic is empty">
        <p>Its columns can be inferred once it has a message.</p>
      </Empty>
    );
  }
  return (
    <div class="messages">
      {polled.value ? polled.value.map((message, i) => <MessageItem message={message} startOpen={i === 0} />) : <Pending of={polled} />}
    </div>
  );
}

function MessageItem({ message: { partition, offset, key, value, bytes, clipped }, startOpen }: { message: Message; startOpen: boolean }) {
  const [open, setOpen] = useState(startOpen);
  return (
    <div class="message">
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="chevron" />
        <span class="muted" title={`Partition ${partition}, offset ${offset}`}>
          {partition}:{offset}
        </span>
        <code>{value === null ? "tombstone" : beginning(unwrap(value).payload, 300)}</code>
      </button>
      {open && clipped && <p class="muted">This is the beginning of its {counted(bytes, "byte")}.</p>}
      {open && <MessageBody messageKey={key} value={value} />}
    </div>
  );
}
