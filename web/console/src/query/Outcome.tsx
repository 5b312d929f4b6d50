import type { RefObject } from "preact";
import type { EditorHandle } from "./Editor";
import { Failure } from "./Failure";
import { ResultGrid } from "./ResultGrid";
import type { Ended } from "./useQuery";

interface Props {
  outcome: Ended;
  /** Another query is running. */
  stale: boolean;
  editor: RefObject<EditorHandle | null>;
}

export function Outcome({ outcome, stale, editor }: Props) {
  return (
    <section class="outcome" aria-label="Result" aria-busy={stale}>
      {outcome.kind === "result" && <ResultGrid result={outcome.result} />}
      {outcome.kind === "error" && (
        <Failure sql={outcome.sql} message={outcome.message} onShow={(from, to) => editor.current?.select(from, to)} />
      )}
      {outcome.kind === "cancelled" && <p class="notice">The query was cancelled.</p>}
    </section>
  );
}
