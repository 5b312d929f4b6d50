import { forbidden, unauthorized } from "../api/http";
import type { Range } from "../sql/statements";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Notice";
import type { Failure } from "./useQuery";

/** How much of a long line is shown on each side of the mark. */
const context = 60;

const refusals = new Map([
  [unauthorized, "You are not signed in"],
  [forbidden, "You are not allowed to do this"],
]);

interface Props {
  sql: string;
  failure: Failure;
  onShow(place: Range): void;
}

export function FailureView({ sql, failure: { message, status = 0, place }, onShow }: Props) {
  const refusal = refusals.get(status);
  return (
    <div class="failure">
      <Notice tone="bad" icon={refusal ? "lock" : undefined} title={refusal}>
        <p>{message}</p>
        {place && (
          <>
            <Excerpt sql={sql} place={place} />
            <Button small onClick={() => onShow(place)}>
              Show in the editor
            </Button>
          </>
        )}
      </Notice>
    </div>
  );
}

function Excerpt({ sql, place: { from, to } }: { sql: string; place: Range }) {
  const before = Array.from(sql.slice(0, from).split("\n").at(-1)!.trimStart());
  const after = Array.from(sql.slice(to).split("\n")[0]!);
  return (
    <pre>
      {before.length > context && "…"}
      {before.slice(-context).join("")}
      <mark>{sql.slice(from, to)}</mark>
      {after.slice(0, context).join("")}
      {after.length > context && "…"}
    </pre>
  );
}
