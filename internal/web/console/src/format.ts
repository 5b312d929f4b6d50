export function count(n: number): string {
  return n.toLocaleString("en-US");
}

/** "1 row", "1,200 rows". */
export function counted(n: number, noun: string): string {
  return `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
}

const compactFormat = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** "950", "1.25K", "3M". */
export function compact(n: number): string {
  return compactFormat.format(n);
}

export function duration(ms: number): string {
  if (ms < 1) return "<1 ms";
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

/** The beginning of a text, and never half a character. */
export function beginning(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

const sizeUnits = ["B", "KiB", "MiB", "GiB", "TiB"];

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), sizeUnits.length - 1);
  return `${power === 0 ? bytes : (bytes / 1024 ** power).toFixed(1)} ${sizeUnits[power]}`;
}

/** Rows a second. A trickle must not read as none. */
export function rate(perSecond: number | undefined): string {
  if (perSecond === undefined) return "–";
  return `${perSecond > 0 && perSecond < 10 ? perSecond.toFixed(1) : count(Math.round(perSecond))}/s`;
}

const periods = [
  [86_400, "d"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
] as const;

export function ago(time: string): string {
  return age((Date.now() - Date.parse(time)) / 1000);
}

export function age(seconds: number): string {
  const period = periods.find(([length]) => seconds >= 2 * length);
  return period ? `${count(Math.floor(seconds / period[0]))} ${period[1]} ago` : "just now";
}

/** The server's reasons are clauses, in lower case. */
export function sentence(clause: string): string {
  return clause.replace(/^[a-z]+ /, (word) => word[0]!.toUpperCase() + word.slice(1)).replace(/[^.?!]$/, "$&.");
}
