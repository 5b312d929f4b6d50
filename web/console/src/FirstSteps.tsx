import { useState } from "preact/hooks";

/** What fills the page before the first query. */
export function FirstSteps({ hasTables }: { hasTables: boolean }) {
  if (hasTables) {
    return <p class="notice">Write a query, or pick a table to see its first rows.</p>;
  }
  return (
    <section class="first-steps">
      <div>
        <h2>Create your first table</h2>
        <p>Gamay takes Pinot’s schema and table JSON. Paste these into a terminal, and the table will appear here.</p>
        <Command
          title="1. Describe the columns"
          path="schemas"
          body={`{"schemaName": "orders", "primaryKeyColumns": ["id"],
  "dimensionFieldSpecs": [{"name": "id", "dataType": "LONG"}, {"name": "status", "dataType": "STRING"}]}`}
        />
        <Command
          title="2. Create the table"
          path="tables"
          body={`{"tableName": "orders", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}`}
        />
        <Command
          title="3. Send a row, and an update to it"
          path="ingest/orders"
          body={`[{"id": 1, "status": "PLACED"}, {"id": 1, "status": "PAID"}]`}
        />
        <p>
          To follow a Debezium topic, add its stream settings to the table config. To see that with live data, run{" "}
          <code>gamay quickstart</code>.
        </p>
      </div>
    </section>
  );
}

function Command({ title, path, body }: { title: string; path: string; body: string }) {
  const [label, setLabel] = useState("Copy");
  const text = `curl '${new URL(path, location.href).href}' -H 'Content-Type: application/json' -d '\n  ${body}'`;
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setLabel("Copied"),
      () => setLabel("Could not copy"),
    );
  return (
    <figure>
      <figcaption>
        {title}
        {isSecureContext && (
          <button class="plain" onClick={copy} onBlur={() => setLabel("Copy")}>
            {label}
          </button>
        )}
      </figcaption>
      <pre>{text}</pre>
    </figure>
  );
}
