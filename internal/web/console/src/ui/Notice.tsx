import type { ComponentChildren } from "preact";
import type { Tone } from "./Badge";
import { Icon, type IconName } from "./Icon";

const icons: Record<Tone, IconName> = { neutral: "info", accent: "info", good: "check", warn: "warning", bad: "warning" };

interface Props {
  tone?: Tone;
  icon?: IconName | undefined;
  title?: string;
  children?: ComponentChildren;
}

/** A message in a box. A bad one is read out at once by a screen reader. */
export function Notice({ tone = "neutral", icon = icons[tone], title, children }: Props) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={icon} />
      <div>
        {title && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  );
}
