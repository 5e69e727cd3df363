// A page's whole state is in its query string. Names and IDs may be any text, which a path could not hold.

import { useMemo, useSyncExternalStore } from "react";

/** An empty list is written as one empty value, so that it differs from no list. */
export type Params = Record<string, string | number | readonly string[] | null | undefined>;

function changed(query: URLSearchParams, params: Params): string {
  for (const [name, value] of Object.entries(params)) {
    query.delete(name);
    if (value === null || value === undefined) continue;
    const values = typeof value === "object" ? (value.length > 0 ? value : [""]) : [String(value)];
    for (const one of values) query.append(name, one);
  }
  return query.size > 0 ? `?${query.toString()}` : "";
}

export const withQuery = (path: string, params: Params): string => path + changed(new URLSearchParams(), params);

/** This page, with some of its state changed. */
export const here = (params: Params): string =>
  location.pathname + changed(new URLSearchParams(location.search), params);

export function navigate(to: string, { replace = false } = {}): void {
  const isCurrent = new URL(to, location.href).href === location.href;
  history[replace || isCurrent ? "replaceState" : "pushState"](null, "", to);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const change = (params: Params): void => navigate(here(params));

function subscribe(listener: () => void): () => void {
  addEventListener("popstate", listener);
  return () => removeEventListener("popstate", listener);
}

export function useUrl(): URL {
  const href = useSyncExternalStore(subscribe, () => location.href);
  return useMemo(() => new URL(href), [href]);
}

export const useParams = (): URLSearchParams => useUrl().searchParams;

export const textParam = (params: URLSearchParams, name: string): string | undefined => params.get(name) ?? undefined;

export const offsetParam = (params: URLSearchParams, name = "offset"): number => Number(params.get(name)) || 0;

export const listParam = (params: URLSearchParams, name: string): string[] | undefined =>
  params.has(name) ? params.getAll(name).filter(Boolean) : undefined;

/** Leaving out a filter that cannot be read would give a wrong answer, so that is an error. */
export function jsonParam<T>(params: URLSearchParams, name: string): T | undefined {
  try {
    return (JSON.parse(params.get(name) ?? "null") as T | null) ?? undefined;
  } catch {
    throw new Error(`The “${name}” part of this link is damaged. It may have been cut off when it was copied`);
  }
}

export const asJson = (value: object | null | undefined): string | undefined =>
  value ? JSON.stringify(value) : undefined;
