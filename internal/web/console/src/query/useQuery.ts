import { useRef, useState } from "preact/hooks";
import { messageOf, statusOf } from "../api/http";
import { runQuery, type Result } from "../api/query";
import { counted, duration } from "../format";
import { analyzing, hasPlan, isExplain, offsetOfError, wordAt, type Range } from "../sql/statements";
import type { ChartChoice } from "./chartModel";
import { addToHistory, loadHistory, saveHistory, type Entry } from "./history";
import type { Placed } from "./script";

export type View = "rows" | "chart" | "plan";

export interface Request extends Placed {
  /** The plan with its timings is wanted, and not the rows. */
  analyze?: boolean;
  /** Someone else may have written it, so the server must not let it change anything. */
  fromLink?: boolean;
}

export interface Failure {
  message: string;
  status: number | undefined;
  /** Within the request's SQL. */
  place: Range | undefined;
}

/** How a request ended: with neither a result nor a failure if it was cancelled, and with both if a refresh failed. */
export interface Outcome {
  request: Request;
  result?: Result | undefined;
  failure?: Failure;
  at: number;
}

export type Query = ReturnType<typeof useQuery>;

export function givesPlan({ sql, analyze }: Request): boolean {
  return (analyze === true && hasPlan(sql)) || isExplain(sql);
}

async function attempt(request: Request, signal: AbortSignal): Promise<Pick<Outcome, "result" | "failure">> {
  const sent = request.analyze && hasPlan(request.sql) ? analyzing(request.sql) : { sql: request.sql, original: (offset: number) => offset };
  try {
    return { result: await runQuery(sent.sql, signal, request.fromLink) };
  } catch (error) {
    if (signal.aborted) return {};
    const message = messageOf(error);
    const offset = offsetOfError(message, sent.sql);
    const place = offset === undefined ? undefined : wordAt(request.sql, sent.original(offset));
    return { failure: { message: place ? message.replace(/^line \d+:\d+: /, "") : message, status: statusOf(error), place } };
  }
}

function entryOf({ request, result, failure, at }: Outcome): Entry {
  const answer = result && `${givesPlan(request) ? "plan" : counted(result.rowCount, "row")}, ${duration(result.timeMs)}`;
  return { sql: request.sql.trim(), at, note: answer ?? (failure ? "failed" : "cancelled"), failed: failure !== undefined };
}

/** Runs one query at a time, and holds how its answer is shown. The server stops a query when its request is dropped. */
export function useQuery() {
  const [running, setRunning] = useState(false);
  const [outcome, setOutcome] = useState<Outcome | undefined>(undefined); // it stays while the next one is under way
  const [history, setHistory] = useState(loadHistory);
  const [view, setView] = useState<View>("rows");
  const [chart, setChart] = useState<ChartChoice>({});
  const [refreshSeconds, setRefreshSeconds] = useState(0);
  const latest = useRef<AbortController>(null);

  function begin(): AbortController {
    latest.current?.abort();
    return (latest.current = new AbortController());
  }

  async function run(request: Request, wanted?: View) {
    const own = begin();
    setRunning(true);
    const ended: Outcome = { request, ...(await attempt(request, own.signal)), at: Date.now() };
    if (latest.current !== own) return;
    setRunning(false);
    setOutcome(ended);
    setHistory(addToHistory(entryOf(ended)));
    setView((before) => (givesPlan(request) ? "plan" : (wanted ?? (before === "plan" ? "rows" : before))));
  }

  /** Runs a request again without a sign of it, and keeps the old rows if that fails. */
  async function refresh({ request, result }: Outcome) {
    const own = begin();
    const ending = await attempt(request, own.signal);
    if (!own.signal.aborted) setOutcome({ request, result, ...ending, at: Date.now() });
  }

  function cancel() {
    latest.current?.abort();
    setRefreshSeconds(0);
  }

  /** Empties the page, for a statement that is shown but not run. */
  function clear() {
    cancel();
    latest.current = null;
    setRunning(false);
    setOutcome(undefined);
  }

  const clearHistory = () => setHistory(saveHistory([]));
  return { running, outcome, run, refresh, cancel, clear, history, clearHistory, view, setView, chart, setChart, refreshSeconds, setRefreshSeconds };
}
