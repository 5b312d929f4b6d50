import { useEffect } from "preact/hooks";
import { unauthorized } from "../api/http";
import { onlyReads } from "../sql/statements";
import type { Query } from "./useQuery";

/** Runs the last query again a pause after it ended, if it once worked and only reads, while the page is in view. */
export function useAutoRefresh({ outcome, running, refreshSeconds, refresh }: Query): void {
  useEffect(() => {
    if (!outcome?.result || running || refreshSeconds === 0) return undefined;
    if (outcome.failure?.status === unauthorized || !onlyReads(outcome.request.sql)) return undefined;
    const timer = setInterval(() => {
      if (document.hidden) return;
      clearInterval(timer);
      void refresh(outcome);
    }, refreshSeconds * 1000);
    return () => clearInterval(timer);
  }, [outcome, running, refreshSeconds]);
}
