import { useEffect, useState } from "preact/hooks";
import { recall, remember } from "./storage";

const root = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const changes = new EventTarget();
const announce = () => changes.dispatchEvent(new Event("change"));

function isDark(): boolean {
  return root.dataset.theme === "dark" || (root.dataset.theme !== "light" && systemIsDark.matches);
}

/** The page follows the system's theme until the user picks the other one. */
export function restoreTheme(): void {
  root.dataset.theme = recall("theme") ?? "system";
  systemIsDark.addEventListener("change", announce);
}

export function switchTheme(): void {
  const wanted = !isDark();
  root.dataset.theme = wanted === systemIsDark.matches ? "system" : wanted ? "dark" : "light";
  remember("theme", root.dataset.theme);
  announce();
}

/** For what style sheets cannot reach, such as a canvas. */
export function useDark(): boolean {
  const [dark, setDark] = useState(isDark);
  useEffect(() => {
    const follow = () => setDark(isDark());
    changes.addEventListener("change", follow);
    follow();
    return () => changes.removeEventListener("change", follow);
  }, []);
  return dark;
}

/** What a colour of tokens.css, such as "--accent", comes to in the present theme. */
export function colorOf(token: string): string {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(${token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
