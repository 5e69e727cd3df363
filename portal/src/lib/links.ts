import type { Filter, Members, Saving, Scope } from "../api/types";
import { asJson, withQuery, type Params } from "./router";

/** An activity as a view shows it, or with no view the whole of it. */
export interface Subject {
  view?: string | null;
  activity: string;
}

export const subjectParams = ({ view, activity }: Subject): Params => ({ view, activity });

export const scopeParams = ({ filter, slices, window, now, zone }: Scope = {}): Params => ({
  filter: asJson(filter),
  slices: slices && Object.keys(slices).length > 0 ? asJson(slices) : undefined,
  window,
  now,
  zone,
});

export const findLink = (text: string): string => withQuery("/find", { q: text, list: "1" });

export const instanceLink = (activity: string, id: string, at?: string | null): string =>
  withQuery("/instance", { activity, id, at });

export const searchLink = (subject: Subject, scope?: Scope, cell?: Members): string =>
  withQuery("/search", { ...subjectParams(subject), ...scopeParams(scope), cell: asJson(cell) });

export const matchingLink = (subject: Subject, ...all: Filter[]): string => searchLink(subject, { filter: { all } });

export const healthLink = (tab: string, params: Params = {}): string => withQuery("/health", { tab, ...params });

export function savedLink({ name, view, activity, search, pivot, chart }: Saving): string {
  const common = { view, activity, saved: name, ...scopeParams((search ?? pivot)?.scope) };
  const given = (list?: string[]) => (list?.length ? list : undefined);
  if (!pivot) {
    const { columns, sort, cell } = search ?? {};
    return withQuery("/search", { ...common, column: given(columns), sort: given(sort), cell: asJson(cell) });
  }
  const { dimensions = [], across, measures } = pivot;
  return withQuery("/pivot", { ...common, row: dimensions, across: given(across), measure: given(measures), chart });
}

export const hasStatus = (status: string): Filter => ({ field: "_status", op: "=", value: status });
