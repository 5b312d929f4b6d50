import { useState } from "preact/hooks";
import { checkConfigs, getConfigs, mask, saveConfigs, type Configs } from "../api/configs";
import { ConfigTexts } from "../configs/ConfigTexts";
import { checkSyntax } from "../configs/mistakes";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Notice";
import { Pending, Problem, Warnings } from "../ui/Problem";
import { useAction } from "../useAction";
import { usePoll } from "../usePoll";

function same(a: Configs, b: Configs): boolean {
  return a.schema === b.schema && a.table === b.table;
}

export function ConfigEditor({ table, hidden }: { table: string; hidden: boolean }) {
  const polled = usePoll((signal) => getConfigs(table, signal), [], Infinity);
  return (
    <div class="config" hidden={hidden}>
      {polled.value ? <Editor table={table} loaded={polled.value} /> : <Pending of={polled} />}
    </div>
  );
}

function Editor({ table, loaded }: { table: string; loaded: Configs }) {
  const [stored, setStored] = useState(loaded);
  const [configs, setConfigs] = useState(loaded);
  const [checked, setChecked] = useState<Configs | undefined>(undefined);
  const [outcome, setOutcome] = useState<{ text: string; warnings: string[] } | undefined>(undefined);
  const [dropColumns, setDropColumns] = useState(false);
  const action = useAction();

  function attempt(work: () => Promise<void>) {
    setOutcome(undefined);
    setChecked(configs);
    action.run(work);
  }

  async function fetchStored() {
    const now = await getConfigs(table);
    setStored(now);
    setConfigs(now);
    setDropColumns(false);
  }

  async function check() {
    checkSyntax(configs);
    setOutcome({ text: "Both are valid. Saving also checks that they can replace the stored ones.", warnings: await checkConfigs(table, configs) });
  }

  async function save() {
    checkSyntax(configs);
    // Somebody else, or autoAddColumns, may have changed them.
    if (!same(await getConfigs(table), stored)) throw new Error("The stored configs have changed since they were loaded here. Copy your edits, and choose Revert to load the new ones.");
    const warnings = await saveConfigs(table, configs, dropColumns);
    await fetchStored();
    setOutcome({ text: "Saved. It applies to new messages; Reload or Rebuild brings the stored rows in line.", warnings });
  }

  function edit(edited: Configs) {
    setConfigs(edited);
    setOutcome(undefined);
  }

  return (
    <>
      <div class="row" aria-busy={action.busy}>
        <p class="muted spacer">The two are saved in one step. {stored.table.includes(`"${mask}"`) && `A secret that is left as ${mask} keeps its value.`}</p>
        {(dropColumns || action.error?.includes("dropping a column")) && (
          <label class="choice">
            <input type="checkbox" checked={dropColumns} onChange={() => setDropColumns(!dropColumns)} />
            Drop the missing columns, and their values
          </label>
        )}
        <Button kind="plain" data-action="revert" onClick={() => attempt(fetchStored)}>
          Revert
        </Button>
        <Button data-action="check" onClick={() => attempt(check)}>
          Check
        </Button>
        <Button kind={same(configs, stored) ? undefined : "primary"} data-action="save" onClick={() => attempt(save)}>
          Save
        </Button>
      </div>
      <Problem of={action} />
      {outcome && <Notice tone="good">{outcome.text}</Notice>}
      {outcome && <Warnings lines={outcome.warnings} />}
      <ConfigTexts configs={configs} error={action.error} checked={checked} onChange={edit} />
    </>
  );
}
