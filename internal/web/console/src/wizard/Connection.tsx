import { useState } from "preact/hooks";
import { mask } from "../api/configs";
import { messageOf } from "../api/http";
import type { KafkaCluster, Stream } from "../api/proposals";
import { Button } from "../ui/Button";
import { CodeEditor } from "../ui/CodeEditor";
import { Problem } from "../ui/Problem";

const brokersKey = "stream.kafka.broker.list";

const example = JSON.stringify(
  {
    "security.protocol": "SASL_SSL",
    "sasl.mechanism": "PLAIN",
    "sasl.jaas.config": "${GAMAY_SECRET_KAFKA_LOGIN}",
    "stream.kafka.decoder.prop.schema.registry.rest.url": "http://registry:8081",
  },
  null,
  2,
);

export function isMasked(stream: Stream): boolean {
  return Object.values(stream).includes(mask);
}

function formOf(stream: Stream = {}) {
  const { [brokersKey]: brokers, "bootstrap.servers": servers, ...rest } = stream;
  return { brokers: brokers ?? servers ?? "", settings: Object.keys(rest).length > 0 ? JSON.stringify(rest, null, 2) : "", open: isMasked(stream) };
}

function parseSettings(text: string): Stream {
  const settings: unknown = JSON.parse(text.trim() || "{}");
  if (typeof settings !== "object" || settings === null || Array.isArray(settings)) throw new Error("expected an object");
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, String(value)]));
}

/** How to reach Kafka. It starts from the way that the existing tables do. */
export function Connection({ clusters, onConnect }: { clusters: KafkaCluster[]; onConnect(stream: Stream): void }) {
  const [form, setForm] = useState(() => formOf(clusters[0]?.stream));
  const [error, setError] = useState("");
  const others = clusters.filter(({ stream }) => formOf(stream).brokers !== form.brokers || formOf(stream).settings !== form.settings);

  function connect(event: Event) {
    event.preventDefault();
    try {
      onConnect({ ...parseSettings(form.settings), [brokersKey]: form.brokers.trim().replace(/^kafka:\/\//, "") });
      setError("");
    } catch (mistake) {
      setError(`The settings are not valid JSON: ${messageOf(mistake)}`);
    }
  }

  function use({ stream }: KafkaCluster) {
    setForm(formOf(stream));
    if (!isMasked(stream)) onConnect(stream);
  }

  return (
    <form class="connection" onSubmit={connect}>
      <div class="row">
        <label class="row">
          Brokers
          <input id="brokers" class="mono" required placeholder="localhost:9092" spellcheck={false} value={form.brokers} onInput={(event) => setForm({ ...form, brokers: event.currentTarget.value })} />
        </label>
        <Button type="submit">Connect</Button>
        <Button kind="plain" icon="chevron" data-action="settings" aria-expanded={form.open} onClick={() => setForm({ ...form, open: !form.open })}>
          Login, TLS and registry
        </Button>
        <span class="spacer" />
        {others.map((cluster) => (
          <Button small title={`Connect with the settings of ${cluster.tables.join(", ")}`} onClick={() => use(cluster)}>
            <span class="mono">{formOf(cluster.stream).brokers}</span>
            <span class="muted">like {cluster.tables[0]}</span>
          </Button>
        ))}
      </div>
      {form.open && (
        <>
          <CodeEditor language="json" id="stream-settings" label="Stream settings" hint={example} value={form.settings} onChange={(settings) => setForm({ ...form, settings })} />
          <p class="muted">
            Further stream settings, as in a table config. {form.settings.includes(mask) && `The server never shows a secret, so write each ${mask} out again.`}
          </p>
        </>
      )}
      <Problem of={{ error }} />
    </form>
  );
}
