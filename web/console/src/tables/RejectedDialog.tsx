import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../api/http";
import { getRejections, type Rejection, type Rejections } from "../api/tables";
import { count, counted } from "../format";
import { Icon } from "../ui/Icon";
import { LongText } from "../ui/LongText";
import type { Polled } from "../usePoll";

const messageCharacters = 400;

/** The latest messages that a table refused. They are loaded once, so that the list holds still while it is read. */
export function RejectedDialog({ table, onClose }: { table: string; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [{ value: rejections, error }, setLoaded] = useState<Polled<Rejections>>({});
  useEffect(() => {
    dialog.current?.showModal();
    const stop = new AbortController();
    getRejections(table, stop.signal).then(
      (value) => setLoaded({ value }),
      (failure: unknown) => setLoaded({ error: messageOf(failure) }),
    );
    return () => stop.abort();
  }, [table]);

  return (
    <dialog ref={dialog} class="rejections" aria-labelledby="rejections-title" onClose={onClose}>
      <header>
        <div>
          <h2 id="rejections-title">Rejected by {table}</h2>
          <p>{rejections ? describe(rejections) : (error ?? "Loading…")}</p>
        </div>
        <button class="plain" aria-label="Close" onClick={() => dialog.current?.close()}>
          <Icon name="close" />
        </button>
      </header>
      <ol tabIndex={0}>
        {rejections?.messages.map((message) => (
          <Message message={message} />
        ))}
      </ol>
    </dialog>
  );
}

function describe({ total, messages }: Rejections): string {
  const all = counted(total, "message");
  return `${messages.length < total ? `The latest ${count(messages.length)} of ${all}` : all}, newest first.`;
}

function Message({ message }: { message: Rejection }) {
  const { topic, partition, offset, key, value, size, clipped, reason, time } = message;
  return (
    <li>
      <p class="reason">{reason}</p>
      <p class="origin">
        {topic ? `${topic}, partition ${partition}, offset ${offset}` : `Message ${count(offset + 1)} of a push over HTTP`}
        {clipped && `; only the beginning of its ${counted(size, "byte")} was kept`}
        <span>{new Date(time).toLocaleString()}</span>
      </p>
      {key && <Bytes label="Key" text={key} />}
      {value && <Bytes label="Value" text={value} />}
    </li>
  );
}

function Bytes({ label, text }: { label: string; text: string }) {
  return (
    <div class="bytes">
      <span>{label}</span>
      <pre>
        <LongText text={text} limit={messageCharacters} />
      </pre>
    </div>
  );
}
