import type { ComponentChildren } from "preact";

export type Tone = "neutral" | "good" | "warn" | "bad" | "accent";

interface Props {
  tone?: Tone;
  /** Marks a state, as opposed to a kind. */
  dot?: boolean;
  title?: string | undefined;
  children: ComponentChildren;
}

export function Badge({ tone = "neutral", dot, title, children }: Props) {
  return (
    <span class={`badge ${tone}${dot ? " dot" : ""}`} title={title}>
      {children}
    </span>
  );
}
