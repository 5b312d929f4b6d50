import { useEffect, useState } from "preact/hooks";
import { messageOf, silence, statusOf, unauthorized } from "./api/http";

/** The latest value that loaded, and why the latest attempt failed if it did. */
export interface Polled<T> {
  value?: T | undefined;
  error?: string;
  /** The HTTP status of the failure. */
  status?: number | undefined;
  /** Present after a failure, if no other attempt would come by itself. */
  retry?: (() => void) | undefined;
}

/** A server that has frozen, or is cut off, refuses nothing. After this long, figures are no longer passed off as live. */
const patienceMs = 10_000;

/**
 * Loads now and again after each pause, while the page is in view. It starts over when an input changes, and keeps the
 * old value until the new one is there. With a pause of Infinity it loads once.
 */
export function usePoll<T>(load: (signal: AbortSignal) => Promise<T>, inputs: readonly unknown[], pauseMs = 2000): Polled<T> {
  const [state, setState] = useState<Polled<T>>({});
  useEffect(() => {
    const stop = new AbortController();
    const repeats = pauseMs < Infinity;
    let timer = 0;

    function fail(error: unknown) {
      if (!stop.signal.aborted) setState(({ value }) => ({ value, error: messageOf(error), status: statusOf(error), retry: repeats ? undefined : retry }));
    }

    function retry() {
      setState(({ value }) => ({ value }));
      void poll(true);
    }

    async function poll(wanted: boolean) {
      const overdue = repeats ? setTimeout(() => fail(silence()), patienceMs) : 0;
      try {
        if (wanted) {
          const value = await load(stop.signal);
          if (!stop.signal.aborted) setState({ value });
        }
      } catch (error) {
        fail(error);
        if (statusOf(error) === unauthorized) return; // each attempt would bring back the prompt that was just dismissed
      } finally {
        clearTimeout(overdue);
      }
      if (repeats && !stop.signal.aborted) timer = setTimeout(() => void poll(!document.hidden), pauseMs);
    }

    void poll(true);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [...inputs, pauseMs]);
  return state;
}
