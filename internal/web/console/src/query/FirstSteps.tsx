import { urlOf } from "../api/http";
import { href } from "../router";
import { CopyButton } from "../ui/Button";

/** What fills the page while there is no table. */
export function FirstSteps() {
  return (
    <section class="first-steps">
      <div>
        <h2>Create your first table</h2>
        <p>
          <a href={href("new")}>Start from a Kafka topic</a>, and Gamay infers the columns from its messages. Or send Pinot’s schema
          and table JSON from a terminal:
        </p>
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
          To look around with live data first, run <code>gamay quickstart</code>.
        </p>
      </div>
    </section>
  );
}

function Command({ title, path, body }: { title: string; path: string; body: string }) {
  const text = `curl '${urlOf(path)}' -H 'Content-Type: application/json' -d '\n  ${body}'`;
  return (
    <figure class="card">
      <figcaption>
        {title}
        <CopyButton small text={text} />
      </figcaption>
      <pre>{text}</pre>
    </figure>
  );
}
