import { beginning } from "../format";
import { Button } from "../ui/Button";
import type { Entry } from "./history";

interface Props {
  history: Entry[];
  wanted: string;
  onRecall(sql: string): void;
  onClear(): void;
}

function when(at: number): string {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString("en-GB", { hour: "2-digit", minute: "2-digit", ...(!isToday && { day: "numeric", month: "short" }) });
}

export function HistoryList({ history, wanted, onRecall, onClear }: Props) {
  return (
    <>
      <ul class="history">
        {history
          .filter(({ sql }) => sql.toLowerCase().includes(wanted))
          .map(({ sql, at, note, failed }, i) => (
            <li key={sql}>
              <button class="line" title="Bring it up in the editor" tabIndex={i === 0 ? 0 : -1} onClick={() => onRecall(sql)}>
                <code>{beginning(sql, 300)}</code>
                <span class={failed ? "failed" : undefined}>{note}</span>
                <time>{when(at)}</time>
              </button>
            </li>
          ))}
      </ul>
      <p class="none">{history.length === 0 ? "The queries that you run are kept here, in this browser." : "No query matches."}</p>
      {history.length > 0 && wanted === "" && (
        <Button id="clear-history" kind="plain" small icon="trash" onClick={onClear}>
          Clear the history
        </Button>
      )}
    </>
  );
}
