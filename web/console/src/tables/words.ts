import { count } from "../format";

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
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const period = periods.find(([length]) => seconds >= 2 * length);
  return period ? `${count(Math.floor(seconds / period[0]))} ${period[1]} ago` : "just now";
}

/** The server's reasons are clauses, in lower case. */
export function sentence(clause: string): string {
  return clause.replace(/^[a-z]+ /, (word) => word[0]!.toUpperCase() + word.slice(1)).replace(/[^.?!]$/, "$&.");
}
