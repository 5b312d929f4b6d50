import { useEffect, useState } from "preact/hooks";
import { messageOf } from "./api/http";

const intervalMs = 2000;

/** The latest value that loaded, and why the latest attempt failed if it did. */
export interface Polled<T> {
  value?: T | undefined;
  error?: string;
}

/** Loads now and again after each pause, while the page is in view. It starts over when an input changes. */
export function usePoll<T>(load: (signal: AbortSignal) => Promise<T>, inputs: readonly string[]): Polled<T> {
  const [state, setState] = useState<Polled<T>>({});
  useEffect(() => {
    const stop = new AbortController();
    let timer = 0;
    async function poll(wanted: boolean) {
      try {
        if (wanted) setState({ value: await load(stop.signal) });
      } catch (error) {
        if (!stop.signal.aborted) setState(({ value }) => ({ value, error: messageOf(error) }));
      }
      if (!stop.signal.aborted) timer = setTimeout(() => void poll(!document.hidden), intervalMs);
    }
    void poll(true);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, inputs);
  return state;
}
