import { forbidden } from "../api/http";
import type { Polled } from "../usePoll";
import { Button } from "./Button";
import { Notice } from "./Notice";

/** Shows why a request failed, if it did. */
export function Problem({ of: { error, status, retry }, title }: { of: Polled<unknown>; title?: string }) {
  if (!error) return null;
  const refused = status === forbidden;
  return (
    <Notice tone="bad" icon={refused ? "lock" : undefined} title={refused ? "Your role does not allow this" : title}>
      <p class="cause">{error}</p>
      {retry && (status === 0 || (status ?? 0) >= 500) && (
        <Button small class="retry" icon="refresh" onClick={retry}>
          Try again
        </Button>
      )}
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
