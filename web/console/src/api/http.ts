/** A failed request, with a message that can be shown as it is. */
export class HttpError extends Error {
  /** Zero if no answer came. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const unauthorized = 401;
export const forbidden = 403;

/** The page's own address may hold a user and password, which fetch refuses. */
export function urlOf(path: string): string {
  return new URL(path, location.origin + location.pathname).href;
}

/** Calls the server that served the page. Paths have no leading slash, so that a proxy may add a prefix. */
export async function request(path: string, init: RequestInit): Promise<Response> {
  const response = await fetch(urlOf(path), init).catch(() => {
    throw new HttpError(0, "The server is not answering.");
  });
  if (!response.ok) {
    const body = (await response.json().catch(() => ({}))) as { error?: string; exceptions?: { message: string }[] };
    const message = body.error ?? body.exceptions?.[0]?.message ?? `The server answered with status ${response.status}.`;
    throw new HttpError(response.status, message);
  }
  return response;
}

/** Rounds integers past 2^53. Where that matters, as in a config that will be sent back, use getText. */
export async function getJSON<T>(path: string, signal?: AbortSignal): Promise<T> {
  const response = await request(path, { signal });
  return (await response.json()) as T;
}

export async function getText(path: string, signal?: AbortSignal): Promise<string> {
  return (await request(path, { signal })).text();
}

/** Sends JSON text, or nothing, and parses the answer. */
export async function send<T>(method: "POST" | "PUT" | "DELETE", path: string, json?: string, signal?: AbortSignal): Promise<T> {
  const response = await request(path, { method, headers: { "Content-Type": "application/json" }, body: json, signal });
  return (await response.json()) as T;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof HttpError ? error.status : undefined;
}
