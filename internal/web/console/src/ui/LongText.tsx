import { useState } from "preact/hooks";
import { beginning, counted } from "../format";

/** Text that shows only its beginning until asked, since one value may be megabytes long. */
export function LongText({ text, limit }: { text: string; limit: number }) {
  const [whole, setWhole] = useState(false);
  if (text.length <= limit) return <>{text}</>;
  return (
    <>
      {whole ? <span class="whole">{text}</span> : beginning(text, limit)}
      <button class="more" aria-expanded={whole} title={counted(text.length, "character")} onClick={() => setWhole(!whole)}>
        {whole ? "less" : "more"}
      </button>
    </>
  );
}
