import type { SqlFunction } from "../api/catalog";

export function FunctionDoc({ declared: { signatures, doc, aliases, example } }: { declared: SqlFunction }) {
  return (
    <div class="function-doc">
      <pre>{signatures.join("\n")}</pre>
      <p>{doc.split("`").map((part, i) => (i % 2 === 1 ? <code>{part}</code> : part))}</p>
      {example && (
        <p class="muted">
          Example: <code>{example}</code>
        </p>
      )}
      {aliases.length > 0 && <p class="muted">Also {aliases.join(", ")}</p>}
    </div>
  );
}
