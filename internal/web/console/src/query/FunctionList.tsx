import { useState } from "preact/hooks";
import type { SqlFunction } from "../api/catalog";
import { usePoll } from "../usePoll";
import { allFunctions } from "./catalogCache";
import { FunctionDoc } from "./FunctionDoc";

/** Names match as the server matches them, without underscores. They come before those found only by their description. */
function search(functions: SqlFunction[], wanted: string): SqlFunction[] {
  const plain = (text: string) => text.toLowerCase().replaceAll("_", "");
  const named = functions.filter(({ name, aliases }) => [name, ...aliases].some((text) => plain(text).includes(plain(wanted))));
  return [...new Set([...named, ...functions.filter(({ doc }) => doc.toLowerCase().includes(wanted))])];
}

export function FunctionList({ wanted }: { wanted: string }) {
  const { value: functions, error } = usePoll(allFunctions, [], Infinity);
  const [open, setOpen] = useState<SqlFunction | undefined>(undefined);
  if (!functions) return <p class="none">{error}</p>;
  return (
    <>
      <ul class="functions">
        {search(functions, wanted).map((declared, i) => (
          <li key={declared}>
            <button class="line" tabIndex={i === 0 ? 0 : -1} aria-expanded={declared === open} onClick={() => setOpen(declared === open ? undefined : declared)}>
              <span class="name">{declared.name}</span>
              {declared.kind !== "scalar" && <span class="type">{declared.kind}</span>}
            </button>
            {declared === open && <FunctionDoc declared={declared} />}
          </li>
        ))}
      </ul>
      <p class="none">No function matches.</p>
    </>
  );
}
