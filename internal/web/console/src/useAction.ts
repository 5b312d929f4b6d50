import { useState } from "preact/hooks";
import { messageOf, statusOf } from "./api/http";

export interface Action {
  busy?: boolean;
  error?: string;
  status?: number | undefined;
  /** Does nothing while an earlier one is under way, so that its button can keep the focus. */
  run(work: () => Promise<unknown>): void;
}

/** The state of something that a person asked the server to do. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({});
  function run(work: () => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({}),
      (error: unknown) => setState({ error: messageOf(error), status: statusOf(error) }),
    );
  }
  return { ...state, run };
}
