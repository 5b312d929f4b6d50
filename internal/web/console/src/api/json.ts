// Finds values in JSON bytes without parsing them. JSON.parse would round 64-bit integers, and would hold up the page
// for seconds on a million rows of which a hundred are on show. The text must be well formed.

/** Where a value lies: from its first byte to just past its last. */
export type Extent = readonly [from: number, to: number];

const [quote, backslash, comma, colon, space, openArray, closeArray, openObject, closeObject] = Array.from(
  '"\\,: []{}',
  (character) => character.charCodeAt(0),
) as [number, number, number, number, number, number, number, number, number];

const decoder = new TextDecoder();

export function textOf(json: Uint8Array, [from, to]: Extent): string {
  return decoder.decode(json.subarray(from, to));
}

/** Returns where the value of a member begins in the object that opens at `at`. */
export function member(json: Uint8Array, at: number, name: string): number | undefined {
  let isKey = true;
  for (const extent of children(json, at)) {
    if (isKey && textOf(json, extent) === `"${name}"`) return skipSeparators(json, extent[1]);
    isKey = !isKey;
  }
  return undefined;
}

/** Yields the elements of the array that opens at `at`, or an object's keys and values in turn. */
export function* children(json: Uint8Array, at: number): Generator<Extent> {
  let from = skipSeparators(json, at + 1);
  while (from < json.length && !closes(json[from]!)) {
    const to = skipValue(json, from);
    yield [from, to];
    from = skipSeparators(json, to);
  }
}

/** Whether a text is one well-formed object or array. */
export function isJsonTree(text: string): boolean {
  if (!/^\s*[[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Lays out well-formed JSON with a member on each line, and leaves every number and string as it is written. */
export function indentJson(text: string): string {
  let depth = 0;
  const newLine = () => "\n" + "  ".repeat(depth);
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\[\s*\]|\{\s*\}|[[\]{},:]|\s+/g, (token) => {
    if (token === "[" || token === "{") depth++;
    if (token === "]" || token === "}") depth--;
    if (token === "[" || token === "{" || token === ",") return token + newLine();
    if (token === "]" || token === "}") return newLine() + token;
    if (token === ":") return ": ";
    return token.startsWith('"') ? token : token.replace(/\s+/, "");
  });
}

function skipValue(json: Uint8Array, at: number): number {
  for (let depth = 0; at < json.length; at++) {
    const byte = json[at]!;
    if (depth === 0 && (separates(byte) || closes(byte))) break;
    if (byte === openArray || byte === openObject) depth++;
    else if (closes(byte)) depth--;
    else if (byte === quote) {
      for (at++; at < json.length && json[at] !== quote; at++) if (json[at] === backslash) at++;
    }
  }
  return at;
}

function skipSeparators(json: Uint8Array, at: number): number {
  while (at < json.length && separates(json[at]!)) at++;
  return at;
}

function separates(byte: number): boolean {
  return byte === comma || byte === colon || byte <= space;
}

function closes(byte: number): boolean {
  return byte === closeArray || byte === closeObject;
}
