import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./Icon";

/** Fills a place that has nothing to show, and says what to do about it. */
export function Empty({ icon, title, children }: { icon?: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      {icon && <Icon name={icon} />}
      <h2>{title}</h2>
      {children}
    </div>
  );
}
