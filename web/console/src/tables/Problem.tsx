import { forbidden } from "../api/http";
import { Notice } from "../ui/Notice";
import type { Polled } from "../usePoll";

/** Shows why a request failed, if it did. */
export function Problem({ of: { error, status }, title }: { of: Polled<unknown>; title?: string }) {
  if (!error) return null;
  const refused = status === forbidden;
  return (
    <Notice tone="bad" icon={refused ? "lock" : undefined} title={refused ? "Your role does not allow this" : title}>
      <p class="cause">{error}</p>
    </Notice>
  );
}

/** Stands in for a value that has not loaded. */
export function Pending({ of, title }: { of: Polled<unknown>; title?: string }) {
  if (of.error) return <Problem of={of} title={title} />;
  return (
    <p class="pending" role="status">
      Loading…
    </p>
  );
}

export function Warnings({ lines }: { lines: string[] }) {
  if (lines.length === 0) return null;
  return (
    <Notice tone="warn">
      <ul class="warnings">
        {lines.map((line) => (
          <li>{line}</li>
        ))}
      </ul>
    </Notice>
  );
}
