import { useMemo, useState } from "preact/hooks";
import { children, isJsonTree, textOf, type Extent } from "../api/json";
import { count, counted } from "../format";
import { Icon } from "./Icon";
import { LongText } from "./LongText";

const childrenAtOnce = 100;
const stringCharacters = 300;

/** JSON as a tree whose first `depth` levels start open, with numbers as written. Other text is shown as it is. */
export function JsonView({ text, depth = 2 }: { text: string; depth?: number }) {
  const json = useMemo(() => (isJsonTree(text) ? new TextEncoder().encode(text.trim()) : undefined), [text]);
  return (
    <div class="json">
      {json ? (
        <Branch json={json} extent={[0, json.length]} depth={depth} />
      ) : (
        <pre>
          <LongText text={text} limit={20_000} />
        </pre>
      )}
    </div>
  );
}

interface Props {
  json: Uint8Array;
  extent: Extent;
  name?: string | undefined;
  depth: number;
}

function opening(json: Uint8Array, [from]: Extent): string {
  return String.fromCharCode(json[from]!);
}

function Branch({ json, extent, name, depth }: Props) {
  const [open, setOpen] = useState(depth > 0);
  const [shown, setShown] = useState(childrenAtOnce);
  const isObject = opening(json, extent) === "{";
  const parts = useMemo(() => Array.from(children(json, extent[0])), [json, extent[0]]);
  const size = isObject ? parts.length / 2 : parts.length;
  if (size === 0) return <Leaf json={json} extent={extent} name={name} depth={depth} />;

  function child(i: number) {
    const value = parts[isObject ? 2 * i + 1 : i]!;
    const key = isObject ? (JSON.parse(textOf(json, parts[2 * i]!)) as string) : String(i);
    const Node = "[{".includes(opening(json, value)) ? Branch : Leaf;
    return <Node key={i} json={json} extent={value} name={key} depth={depth - 1} />;
  }

  return (
    <div>
      <button type="button" class="json-toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="chevron" />
        {name !== undefined && <span class="json-key">{name}</span>}
        <span class="json-size">{isObject ? `{${counted(size, "key")}}` : `[${counted(size, "item")}]`}</span>
      </button>
      {open && (
        <div class="json-children">
          {Array.from({ length: Math.min(size, shown) }, (_, i) => child(i))}
          {size > shown && (
            <button type="button" class="more" onClick={() => setShown(shown * 4)}>
              {count(size - shown)} more
            </button>
          )}
        </div>
      )}
    </div>
  );
}

function Leaf({ json, extent, name }: Props) {
  const text = textOf(json, extent);
  const isString = text.startsWith('"');
  return (
    <div class="json-leaf">
      {name !== undefined && <span class="json-key">{name}</span>}
      <span class={isString ? "tok-string" : /^[-\d]/.test(text) ? "tok-number" : "tok-atom"}>
        <LongText text={isString ? JSON.stringify(JSON.parse(text)) : text} limit={stringCharacters} />
      </span>
    </div>
  );
}
