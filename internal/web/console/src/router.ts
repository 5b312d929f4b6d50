import { useEffect, useMemo, useState } from "preact/hooks";

/** What follows the # of the address: #/tables/orders/rejected is the path ["tables", "orders", "rejected"]. */
export interface Route {
  path: string[];
  params: URLSearchParams;
}

function routeOf(hash: string): Route {
  const [, path = "", params = ""] = /^#?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return { path: path.split("/").filter(Boolean).map(decode), params: new URLSearchParams(params) };
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment; // a stray %
  }
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow(); // it may have changed since the first render
    return () => removeEventListener("hashchange", follow);
  }, []);
  return useMemo(() => routeOf(hash), [hash]);
}

/** The link to a page: href("tables", name, "rejected"). */
export function href(...path: string[]): string {
  return `#/${path.map(encodeURIComponent).join("/")}`;
}

/** The link that opens SQL on the Query page, and runs it if it only reads. */
export function queryHref(sql: string, settings: [name: string, value: string][] = []): string {
  return `${href("query")}?${new URLSearchParams([["sql", sql], ...settings])}`;
}

export function navigate(link: string): void {
  location.hash = link;
}
