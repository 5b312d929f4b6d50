import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { createTable } from "../api/configs";
import type { Inferred, Source } from "../api/proposals";
import { ConfigTexts } from "../configs/ConfigTexts";
import { checkSyntax } from "../configs/mistakes";
import { href, navigate } from "../router";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { JsonView } from "../ui/JsonView";
import { Problem } from "../ui/Problem";
import { Tabs } from "../ui/Tabs";
import { useAction } from "../useAction";
import { ColumnForm } from "./ColumnForm";
import { edited, formOf, setName, withSecrets, type Edit } from "./draft";
import { Messages } from "./Messages";
import { PreviewPane, usePreview } from "./Preview";

const views = [
  { id: "columns", label: "Columns", icon: "table" },
  { id: "json", label: "JSON", icon: "braces" },
] as const;

type View = (typeof views)[number]["id"];

interface Props {
  hidden: boolean;
  source: Source;
  inferred: Inferred;
  onBack(): void;
}

export function DesignStep({ hidden, source, inferred, onBack }: Props) {
  const [configs, setConfigs] = useState(inferred.configs);
  const [view, setView] = useState<View>("columns");
  const form = useMemo(() => formOf(configs), [configs]);
  const preview = usePreview(configs, source);
  const creating = useAction();
  const nameInput = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => nameInput.current?.focus(), [hidden]);
  const edit = (change: Edit) => setConfigs((before) => edited(before, change));

  async function create() {
    checkSyntax(configs);
    const name = form?.name ?? "";
    await createTable(name, withSecrets(configs, source.stream));
    navigate(href("tables", name));
  }

  const key = form?.columns.filter(({ isKey }) => isKey).map(({ name }) => name) ?? [];
  return (
    <div class="step design" hidden={hidden}>
      <header class="row">
        <div class="spacer">
          <h1>New table</h1>
          <p class="muted behaviour">
            Step 2 of 2. {key.length > 0 ? `It keeps the latest row of each ${key.join(", ")}.` : "Each message becomes a row. Tick a key to keep only the latest of each."} Types and the
            key cannot change later.
          </p>
        </div>
        <Button kind="plain" icon="back" onClick={onBack}>
          Back
        </Button>
        <input
          ref={nameInput}
          id="table-name"
          aria-label="Table name"
          placeholder="Table name"
          autocomplete="off"
          spellcheck={false}
          disabled={!form}
          value={form?.name ?? ""}
          onInput={(event) => edit(setName(event.currentTarget.value))}
        />
        <Button kind="primary" data-action="create" aria-busy={creating.busy} onClick={() => creating.run(create)}>
          {creating.busy ? "Creating…" : "Create table"}
        </Button>
      </header>
      <Problem of={creating} title="The table was not created" />
      <div class="workbench" data-view={view}>
        <section class="card definition">
          <Tabs<View> label="Definition" tabs={views} current={view} onPick={setView} />
          <div role="tabpanel" aria-label="Definition">
            {view === "json" ? (
              <ConfigTexts configs={configs} error={preview.error} checked={preview.of} onChange={setConfigs} />
            ) : form ? (
              <ColumnForm form={form} inferred={inferred} error={preview.error} onEdit={edit} />
            ) : (
              <Empty icon="warning" title="The JSON has a mistake">
                <p>Mend it there to see the columns again.</p>
              </Empty>
            )}
          </div>
        </section>
        <section class="card sample">
          <h2 class="caption">Messages</h2>
          {source.stream ? (
            <Messages stream={source.stream} />
          ) : (
            <div class="messages pasted">
              <JsonView text={source.sample} depth={3} />
            </div>
          )}
        </section>
        <PreviewPane state={preview} notes={inferred.warnings} />
      </div>
    </div>
  );
}
