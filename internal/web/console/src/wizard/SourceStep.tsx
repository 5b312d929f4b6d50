import { useState } from "preact/hooks";
import type { KafkaCluster, Source, Stream } from "../api/proposals";
import { Button } from "../ui/Button";
import { CodeEditor } from "../ui/CodeEditor";
import { Empty } from "../ui/Empty";
import { Problem } from "../ui/Problem";
import { Tabs } from "../ui/Tabs";
import type { Action } from "../useAction";
import { Connection, isMasked } from "./Connection";
import { Topics } from "./Topics";

const kinds = [
  { id: "kafka", label: "Kafka topic", icon: "stream" },
  { id: "pasted", label: "Pasted JSON", icon: "braces" },
] as const;

type Kind = (typeof kinds)[number]["id"];

const example = '{"id": 1, "page": "/pricing", "seconds": 12.5}\n{"id": 2, "page": "/docs", "seconds": 48}';

interface Props {
  hidden: boolean;
  clusters: KafkaCluster[];
  inferring: Action;
  onPick(source: Source): void;
}

export function SourceStep({ hidden, clusters, inferring, onPick }: Props) {
  const [kind, setKind] = useState<Kind>("kafka");
  const first = clusters[0]?.stream;
  const [connection, setConnection] = useState(first && !isMasked(first) ? first : undefined);
  const [topic, setTopic] = useState("");
  const [sample, setSample] = useState("");

  function connect(stream: Stream) {
    setConnection({ ...stream }); // a new object, so that the same settings are tried again
    setTopic("");
  }

  const stream = connection && topic ? { ...connection, "stream.kafka.topic.name": topic } : undefined;
  const source: Source | undefined = kind === "kafka" ? stream && { stream } : sample.trim() ? { sample } : undefined;
  return (
    <div class="step" hidden={hidden}>
      <header class="row">
        <div class="spacer">
          <h1>New table</h1>
          <p class="muted">Step 1 of 2. Choose its messages, and Gamay proposes the columns.</p>
        </div>
        <Button kind="primary" data-action="continue" disabled={!source} aria-busy={inferring.busy} onClick={() => source && onPick(source)}>
          {inferring.busy ? "Reading…" : "Continue"}
        </Button>
      </header>
      <Problem of={inferring} />
      <Tabs<Kind> label="Source" tabs={kinds} current={kind} onPick={setKind} />
      <div class="source" role="tabpanel" aria-label="Kafka topic" hidden={kind !== "kafka"}>
        <Connection clusters={clusters} onConnect={connect} />
        {connection ? (
          <Topics connection={connection} topic={topic} stream={stream} onPick={setTopic} />
        ) : (
          <Empty icon="stream" title="Connect to Kafka">
            <p>Give a broker's address as the server sees it, and its topics are listed here.</p>
          </Empty>
        )}
      </div>
      <div class="source" role="tabpanel" aria-label="Pasted JSON" hidden={kind !== "pasted"}>
        <p class="muted">For a table that is pushed to over HTTP. Paste some of its messages: plain rows or Debezium events, as one object, an array or JSON Lines. They are not stored.</p>
        <CodeEditor language="json" id="sample" label="Messages" hint={example} value={sample} onChange={setSample} />
      </div>
    </div>
  );
}
