import { useMemo } from "preact/hooks";
import { children, isJsonTree, textOf } from "../api/json";
import { JsonView } from "../ui/JsonView";

/** Takes off the schema that Kafka Connect puts around a message, which is most of its text. */
export function unwrap(text: string): { payload: string; schema?: string } {
  if (!isJsonTree(text) || !text.trimStart().startsWith("{")) return { payload: text };
  const json = new TextEncoder().encode(text.trim());
  const [first, schema, second, payload, ...rest] = Array.from(children(json, 0), (extent) => textOf(json, extent));
  return first === '"schema"' && second === '"payload"' && payload && rest.length === 0 ? { payload, schema } : { payload: text };
}

/** A message's key and value. A null value is a tombstone. */
export function MessageBody({ messageKey, value }: { messageKey: string | null; value: string | null }) {
  const parts = useMemo(() => (value === null ? undefined : unwrap(value)), [value]);
  return (
    <dl class="message-body">
      {messageKey && (
        <>
          <dt>Key</dt>
          <dd>
            <pre>{unwrap(messageKey).payload}</pre>
          </dd>
        </>
      )}
      <dt>Value</dt>
      <dd>{parts?.payload ? <JsonView text={parts.payload} /> : <span class="muted">{parts ? "Empty" : "None: a tombstone"}</span>}</dd>
      {parts?.schema && (
        <>
          <dt>Schema</dt>
          <dd>
            <JsonView text={parts.schema} depth={0} />
          </dd>
        </>
      )}
    </dl>
  );
}
