import { useEffect, useState } from "preact/hooks";
import { messageOf, statusOf, unauthorized } from "./api/http";

/** The latest value that loaded, and why the latest attempt failed if it did. */
export interface Polled<T> {
  value?: T | undefined;
  error?: string;
  /** The HTTP status of the failure. */
  status?: number | undefined;
}

/**
 * Loads now and again after each pause, while the page is in view. It starts over when an input changes, and keeps the
 * old value until the new one is there. With a pause of Infinity it loads once.
 */
export function usePoll<T>(load: (signal: AbortSignal) => Promise<T>, inputs: readonly unknown[], pauseMs = 2000): Polled<T> {
  const [state, setState] = useState<Polled<T>>({});
  useEffect(() => {
    const stop = new AbortController();
    let timer = 0;
    async function poll(wanted: boolean) {
      try {
        if (wanted) {
          const value = await load(stop.signal);
          if (!stop.signal.aborted) setState({ value });
        }
      } catch (error) {
        if (!stop.signal.aborted) setState(({ value }) => ({ value, error: messageOf(error), status: statusOf(error) }));
        if (statusOf(error) === unauthorized) return; // each attempt would bring back the prompt that was just dismissed
      }
      if (!stop.signal.aborted && pauseMs < Infinity) timer = setTimeout(() => void poll(!document.hidden), pauseMs);
    }
    void poll(true);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [...inputs, pauseMs]);
  return state;
}
