import { useEffect, useState } from "preact/hooks";
import type { Configs } from "../api/configs";
import { messageOf, statusOf } from "../api/http";
import { preview, type Preview, type Source } from "../api/proposals";
import { checkSyntax } from "../configs/mistakes";
import { count, counted, sentence } from "../format";
import { RejectionList } from "../messages/RejectionList";
import { Grid } from "../ui/Grid";
import { Pending, Problem, Warnings } from "../ui/Problem";
import { Tabs, type Tab } from "../ui/Tabs";
import type { Polled } from "../usePoll";
import { withSecrets } from "./draft";

/** Long enough to finish a word. */
const typingMs = 300;

interface State extends Polled<Preview> {
  /** The configs that the value, or else the error, is about. */
  of?: Configs;
  busy?: boolean;
}

/** Follows the configs as they are edited. The last rows stay while a mistake is mended. */
export function usePreview(configs: Configs, source: Source): State {
  const [state, setState] = useState<State>({});
  useEffect(() => {
    const stop = new AbortController();
    async function load() {
      try {
        checkSyntax(configs);
        const value = await preview(withSecrets(configs, source.stream), source.sample, stop.signal);
        if (!stop.signal.aborted) setState({ value, of: configs });
      } catch (error) {
        if (!stop.signal.aborted) setState(({ value }) => ({ value, of: configs, error: messageOf(error), status: statusOf(error) }));
      }
    }
    const timer = setTimeout(() => void load(), state.of ? typingMs : 0);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [configs]);
  return { ...state, busy: state.of !== configs };
}

type View = "rows" | "rejected" | "warnings";

export function PreviewPane({ state, notes }: { state: State; notes: string[] }) {
  const [picked, setPicked] = useState<View>("rows");
  const { value, error, busy } = state;
  const warnings = [...notes.map(sentence), ...(value?.warnings ?? [])];
  const rejected = value?.rejected.total ?? 0;
  const tabs: Tab<View>[] = [{ id: "rows", label: "Preview" }];
  if (rejected > 0) tabs.push({ id: "rejected", label: "Rejected", icon: "warning", note: count(rejected) });
  if (warnings.length > 0) tabs.push({ id: "warnings", label: "Warnings", note: count(warnings.length) });
  const view = tabs.some(({ id }) => id === picked) ? picked : "rows";
  // Without a row to show, the reasons are the preview.
  const shown = view === "rows" && value?.rows.rowCount === 0 && rejected > 0 ? "rejected" : view;
  return (
    <section class="card preview" aria-busy={busy}>
      <header>
        <Tabs<View> label="Preview" tabs={tabs} current={view} onPick={setPicked} />
        <p class="muted" role="status">
          {value && !error && `${counted(value.rows.rowCount, "row")} from ${counted(value.messages, "message")}${rejected > 0 ? `, ${count(rejected)} rejected` : ""}`}
        </p>
      </header>
      {value ? <Problem of={state} /> : <Pending of={state} />}
      {value && (
        <div role="tabpanel" aria-label="Preview" data-view={shown} class={error ? "outdated" : undefined}>
          {shown === "rows" && <Grid rows={value.rows} label="Preview" />}
          {shown === "rejected" && <RejectionList messages={value.rejected.messages} />}
          {shown === "warnings" && <Warnings lines={warnings} />}
        </div>
      )}
    </section>
  );
}
