import { Icon } from "./Icon";
import { recall, remember } from "./storage";

const root = document.documentElement;

/** The page follows the system's theme until the user picks the other one. */
export function restoreTheme(): void {
  root.dataset.theme = recall("theme") ?? "system";
}

function switchTheme() {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === opposite ? "system" : opposite;
  remember("theme", root.dataset.theme);
}

export function ThemeButton() {
  return (
    <button id="theme" class="plain" title="Switch between light and dark" onClick={switchTheme}>
      <Icon name="theme" />
    </button>
  );
}
