import { recall, remember } from "../storage";

export interface Entry {
  sql: string;
  /** Milliseconds since 1970. */
  at: number;
  /** How it went, in a few words. */
  note: string;
  failed: boolean;
}

const mostEntries = 200;

/** Browsers give a site a few megabytes, and the editor's text needs its share. */
const mostCharacters = 1_000_000;

function isEntry(value: Partial<Entry> | null): value is Entry {
  return typeof value?.sql === "string" && typeof value.at === "number" && typeof value.note === "string";
}

/** Newest first. */
export function loadHistory(): Entry[] {
  try {
    return (JSON.parse(recall("history") ?? "[]") as (Partial<Entry> | null)[]).filter(isEntry);
  } catch {
    return [];
  }
}

/** Adds to what is stored, which another tab may have added to as well. */
export function addToHistory(entry: Entry): Entry[] {
  let characters = 0;
  const fits = ({ sql }: Entry, i: number) => i < mostEntries && sql.length < mostCharacters / 10 && (characters += sql.length) < mostCharacters;
  return saveHistory([entry, ...loadHistory().filter(({ sql }) => sql !== entry.sql)].filter(fits));
}

export function saveHistory(entries: Entry[]): Entry[] {
  remember("history", JSON.stringify(entries));
  return entries;
}
