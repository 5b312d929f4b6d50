import { useRef, useState } from "preact/hooks";
import { messageOf } from "../api/http";
import { runQuery, type Result } from "../api/query";

/** How one run of a query ended. */
export type Ended = { id: number; sql: string } & Ending;

type Ending = { kind: "result"; result: Result } | { kind: "error"; message: string } | { kind: "cancelled" };

export interface Query {
  running: boolean;
  /** The last run that ended. It stays on show while the next one is under way. */
  outcome: Ended | undefined;
  run(sql: string): void;
  cancel(): void;
}

/** Runs one query at a time. The server stops a query when its request is dropped. */
export function useQuery(): Query {
  const [running, setRunning] = useState(false);
  const [outcome, setOutcome] = useState<Ended | undefined>(undefined);
  const latest = useRef<AbortController>(null);
  const cancel = () => latest.current?.abort();

  async function run(sql: string) {
    cancel();
    const attempt = (latest.current = new AbortController());
    setRunning(true);
    const ending = await runQuery(sql, attempt.signal).then(
      (result): Ending => ({ kind: "result", result }),
      (error: unknown): Ending =>
        attempt.signal.aborted ? { kind: "cancelled" } : { kind: "error", message: messageOf(error) },
    );
    if (latest.current !== attempt) return;
    setRunning(false);
    setOutcome((before) => ({ id: (before?.id ?? 0) + 1, sql, ...ending }));
  }

  return { running, outcome, run, cancel };
}
