import { useState } from "preact/hooks";
import { forbidden } from "../api/http";
import { infer, listKafkaClusters, type Inferred, type Source } from "../api/proposals";
import { Empty } from "../ui/Empty";
import { Pending } from "../ui/Problem";
import { useAction } from "../useAction";
import { usePoll } from "../usePoll";
import { DesignStep } from "./DesignStep";
import { SourceStep } from "./SourceStep";

/** Two steps: where the messages come from, and what table to make of them. */
export function NewTablePage() {
  const clusters = usePoll(listKafkaClusters, [], Infinity);
  const inferring = useAction();
  const [design, setDesign] = useState<{ source: Source; inferred: Inferred } | undefined>(undefined);
  const [step, setStep] = useState<"source" | "design">("source");

  function proceed(source: Source) {
    inferring.run(async () => {
      // Going back for a look loses no edit.
      if (JSON.stringify(source) !== JSON.stringify(design?.source)) setDesign({ source, inferred: await infer(source) });
      setStep("design");
    });
  }

  if (clusters.status === forbidden) {
    return (
      <Empty icon="lock" title="Creating a table needs the admin role">
        <p>{clusters.error}</p>
      </Empty>
    );
  }
  return (
    <div class="page wizard">
      {clusters.value ? <SourceStep hidden={step !== "source"} clusters={clusters.value} inferring={inferring} onPick={proceed} /> : <Pending of={clusters} />}
      {design && <DesignStep key={JSON.stringify(design.source)} hidden={step !== "design"} {...design} onBack={() => setStep("source")} />}
    </div>
  );
}
