// Finds the place in a config's text that an error is about.

import type { Configs } from "../api/configs";
import { messageOf } from "../api/http";
import { children, member, textOf, type Extent } from "../api/json";
import type { Mark } from "../ui/CodeEditor";

export const configNames: Record<keyof Configs, string> = { schema: "Schema", table: "Table config" };
export const configParts = ["schema", "table"] as const;

function syntaxErrorOf(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The two texts are sent inside one object, where the server could not say which of them is broken. */
export function checkSyntax(configs: Configs): void {
  for (const part of configParts) {
    const error = syntaxErrorOf(configs[part]);
    if (error) throw new Error(`${configNames[part]}: ${error}`);
  }
}

/** The server begins an error with the path of its key, as in: Invalid schema: dimensionFieldSpecs[1].dataType: ... */
const pathInError = /Invalid (schema|table config): ([A-Za-z]\w*(?:\.\w+|\[\d+\]|\["[^"]*"\])*): /;

export function marksOf(part: keyof Configs, text: string, error: string | undefined): Mark[] {
  if (!error) return [];
  const syntaxError = syntaxErrorOf(text);
  if (syntaxError) {
    const at = Number(/position (\d+)/.exec(syntaxError)?.[1]); // not every browser says
    return at >= 0 ? [{ from: at, to: at + 1, message: syntaxError }] : [];
  }
  const [, config, path] = pathInError.exec(error) ?? [];
  if (!path || config !== configNames[part].toLowerCase()) return [];
  const json = new TextEncoder().encode(text);
  const extent = follow(json, path);
  const [from, to] = (extent ?? []).map((byte) => textOf(json, [0, byte]).length);
  return from === undefined || to === undefined ? [] : [{ from, to, message: error }];
}

function follow(json: Uint8Array, path: string): Extent | undefined {
  let extent: Extent | undefined = [Math.max(0, json.indexOf("{".charCodeAt(0))), json.length];
  for (const [, index, quoted, plain] of path.matchAll(/\[(\d+)\]|\["([^"]*)"\]|(\w+)/g)) {
    if (!extent || !/[[{]/.test(String.fromCharCode(json[extent[0]]!))) return undefined;
    const parts: Extent[] = Array.from(children(json, extent[0]));
    const start: number | undefined = index ? parts[Number(index)]?.[0] : member(json, extent[0], quoted ?? plain!);
    extent = parts.find(([from]) => from === start);
  }
  return extent;
}
