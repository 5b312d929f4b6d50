import { urlOf } from "../api/http";
import { queryHref } from "../router";
import type { ChartChoice } from "./chartModel";
import type { View } from "./useQuery";

/** What a link holds: #/query?sql=...&view=chart&kind=bar&x=day&y=sold&y=returned&by=country&refresh=5 */
export interface Shared {
  sql: string;
  view: View;
  chart: ChartChoice;
  refreshSeconds: number;
}

export const refreshChoices = [1, 2, 5, 10, 30, 60];

export function linkTo({ sql, view, chart, refreshSeconds }: Shared): string {
  const settings: [string, string | undefined][] = [
    ["view", view === "rows" ? undefined : view],
    ["refresh", refreshSeconds > 0 ? String(refreshSeconds) : undefined],
  ];
  if (view === "chart") settings.push(["kind", chart.kind], ["x", chart.x], ["by", chart.by], ...(chart.y ?? []).map((y): [string, string] => ["y", y]));
  return urlOf("") + queryHref(sql, settings.filter((setting): setting is [string, string] => setting[1] !== undefined));
}

export function readLink(params: URLSearchParams): Shared | undefined {
  const sql = params.get("sql");
  if (!sql?.trim()) return undefined;
  const oneOf = <T>(name: string, choices: readonly T[]) => choices.find((choice) => String(choice) === params.get(name));
  return {
    sql,
    view: oneOf("view", ["chart", "plan"] as const) ?? "rows",
    chart: {
      kind: oneOf("kind", ["line", "bar"] as const),
      x: params.get("x") ?? undefined,
      y: params.has("y") ? params.getAll("y") : undefined,
      by: params.get("by") ?? undefined,
    },
    refreshSeconds: oneOf("refresh", refreshChoices) ?? 0,
  };
}
