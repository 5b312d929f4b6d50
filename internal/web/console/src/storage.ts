// Browsers may refuse storage. Then the console only forgets its settings.

type Setting = "theme" | "sql" | "history" | "editorHeight" | "sidebar";

export function recall(setting: Setting): string | null {
  try {
    return localStorage.getItem(`gamay.${setting}`);
  } catch {
    return null;
  }
}

export function remember(setting: Setting, value: string): void {
  try {
    localStorage.setItem(`gamay.${setting}`, value);
  } catch {
    // Refused, or full.
  }
}
