// Finds values in JSON bytes without parsing them. JSON.parse would round 64-bit integers, and would hold up the page
// for seconds on a million rows of which a hundred are on show. The text is the server's own, so it is well formed.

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
