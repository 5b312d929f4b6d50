import type { ComponentProps } from "preact";
import { useEffect, useState } from "preact/hooks";
import { copyText } from "./clipboard";
import { Icon, type IconName } from "./Icon";

type Props = Omit<ComponentProps<"button">, "class"> & {
  kind?: "primary" | "plain" | "danger";
  small?: boolean;
  icon?: IconName;
  class?: string;
};

/** A link looks the same with class="button", or "button primary". */
export function Button({ kind, small, icon, class: extra, children, ...rest }: Props) {
  return (
    <button type="button" class={[kind, small && "small", extra].filter(Boolean).join(" ")} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({ label, class: extra = "", ...rest }: Props & { icon: IconName; label: string }) {
  return <Button kind="plain" class={`square ${extra}`} title={label} aria-label={label} {...rest} />;
}

/** Copies a text, which may be made only when it is wanted, and says whether that worked. */
export function CopyButton({ text, icon = "copy", children = "Copy", ...rest }: Props & { text: string | (() => string) }) {
  const [copied, setCopied] = useState<boolean | undefined>(undefined);
  useEffect(() => {
    const timer = setTimeout(() => setCopied(undefined), 2000);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = async () => setCopied(await copyText(typeof text === "string" ? text : text()));
  return (
    <Button kind="plain" icon={copied ? "check" : icon} aria-live="polite" onClick={copy} {...rest}>
      <span class="label">{copied === undefined ? children : copied ? "Copied" : "Could not copy"}</span>
    </Button>
  );
}
