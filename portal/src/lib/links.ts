import type { AlertRule } from "../api/alerts";
import { isBuiltIn, isSpan } from "../api/messages";
import type { Filter, Members, MessageSearch, Saving, Scope, TrackedRecord } from "../api/types";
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

/** Longer text would make an address that servers refuse, so it is searched for by its start. */
const LINKED_CHARACTERS = 300;

export const linkedStart = (text: string): string =>
  [...text.slice(0, 2 * LINKED_CHARACTERS)].slice(0, LINKED_CHARACTERS).join("");

/** The ID is a message's, a service instance's or a trace's. The rest is what the page opens with. */
export const flowLink = (id: string, chosen: { service?: string; body?: string | null; sha?: string } = {}): string =>
  withQuery("/flow", { id, ...chosen });

export const recordLink = ({ message, instance, body }: TrackedRecord): string =>
  flowLink(message ?? instance, { service: instance, body: message, sha: body?.sha256 });

export const messageSearchParams = ({ properties = {}, ...rest }: MessageSearch): Params => ({
  ...rest,
  properties: Object.keys(properties).length > 0 ? asJson(properties) : undefined,
});

export const messagesLink = (search: MessageSearch): string => withQuery("/messages", messageSearchParams(search));

/** A tracked message, and the service instance whose record of it is meant. */
export interface StoredSample {
  message?: string;
  service?: string;
}

/** The message that a span takes in is its parent's, so a span is tried by its own ID. */
export const storedSample = (message: string, service?: string): StoredSample =>
  service && isSpan(service) ? { message: service } : { message, service };

/** An empty name is a new profile. */
export const profileLink = (profile: string | undefined, { message, service }: StoredSample): string =>
  withQuery("/profiles", { profile, message, service });

/** With a view, it shows only what that does. */
export const instanceLink = (activity: string, id: string, at?: string | null, view?: string | null): string =>
  isBuiltIn(activity) && !view ? flowLink(id, { service: id }) : withQuery("/instance", { view, activity, id, at });

export const searchLink = (subject: Subject, scope?: Scope, cell?: Members): string =>
  withQuery("/search", { ...subjectParams(subject), ...scopeParams(scope), cell: asJson(cell) });

export const matchingLink = (subject: Subject, ...all: Filter[]): string => searchLink(subject, { filter: { all } });

export const healthLink = (tab: string, params: Params = {}): string => withQuery("/health", { tab, ...params });

export const alertsLink = (params: Params = {}): string => withQuery("/alerts", params);

/** Opens the editor with this rule to start from. */
export const newAlertLink = (rule: AlertRule, name?: string): string => alertsLink({ new: asJson(rule), name });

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
