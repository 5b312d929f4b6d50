/** A failed request, with a message that can be shown as it is. */
class HttpError extends Error {
  /** Zero if no answer came. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function silence(): HttpError {
  return new HttpError(0, "The server is not answering.");
}

type Method = "POST" | "PUT" | "DELETE";

export const unauthorized = 401;
export const forbidden = 403;
export const notFound = 404;
export const conflict = 409;

/** The page's own address may hold a user and password, which fetch refuses. */
export function urlOf(path: string): string {
  return new URL(path, location.origin + location.pathname).href;
}

/** Calls the server that served the page. Paths have no leading slash, so that a proxy may add a prefix. */
export async function request(path: string, init: RequestInit): Promise<Response> {
  const response = await fetch(urlOf(path), init).catch(() => {
    throw silence();
  });
  if (!response.ok) {
    const body = (await response.json().catch(() => ({}))) as { error?: string; exceptions?: { message: string }[] };
    const message = body.error ?? body.exceptions?.[0]?.message ?? `The server answered with status ${response.status}.`;
    throw new HttpError(response.status, message);
  }
  return response;
}

export function withJson(method: Method, json?: string, signal?: AbortSignal): RequestInit {
  return { method, headers: { "Content-Type": "application/json" }, body: json, signal };
}

/** Rounds integers past 2^53. Where that matters, as in a config that will be sent back, use exactly. */
export async function getJSON<T>(path: string, signal?: AbortSignal): Promise<T> {
  return (await (await request(path, { signal })).json()) as T;
}

/** Sends JSON text, or nothing, and parses the answer. */
export async function send<T>(method: Method, path: string, json?: string, signal?: AbortSignal): Promise<T> {
  return (await (await request(path, withJson(method, json, signal))).json()) as T;
}

/** An answer, parsed, and its bytes for the parts that parsing would round. */
export async function exactly<T>(path: string, init: RequestInit): Promise<[T, Uint8Array]> {
  const json = new Uint8Array(await (await request(path, init)).arrayBuffer());
  return [JSON.parse(new TextDecoder().decode(json)) as T, json];
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof HttpError ? error.status : undefined;
}
