// A rule while it is edited. A key that is null is there, and has no value yet.

import { withoutOpenSlices } from "../../analysis/catalog";
import type { AlertKind, AlertRule } from "../../api/alerts";

interface Kind {
  kind: AlertKind;
  label: string;
  /** The keys that only this kind has, as they start. The first says that a rule is of this kind. */
  start: AlertRule;
  /** It takes no view or activity, and has no history to be tried on. */
  isAboutServer?: boolean;
}

const MATCH: Kind = { kind: "match", label: "An instance comes to match", start: {} };

export const KINDS: Kind[] = [
  MATCH,
  { kind: "overdue", label: "A milestone is overdue", start: { overdue: { from: "", to: "", within: "1 days" } } },
  { kind: "measure", label: "A total crosses a line", start: { measure: "count()", above: null } },
  { kind: "expect", label: "Too few have come by a time of day", start: { expect: { at_least: 1, by: "09:00" } } },
  { kind: "silent", label: "A source falls silent", start: { silent: {} }, isAboutServer: true },
  { kind: "backlog", label: "The backlog grows", start: { backlog_above: 100_000 }, isAboutServer: true },
  { kind: "rejects", label: "Events are rejected", start: { rejects: true }, isAboutServer: true },
];

export const kindOf = (rule: AlertRule): Kind =>
  KINDS.find(({ start }) => {
    const key = Object.keys(start)[0] as keyof AlertRule | undefined;
    return key && rule[key] !== undefined && rule[key] !== false;
  }) ?? MATCH;

export const withoutNulls = (rule: AlertRule): AlertRule =>
  Object.fromEntries(Object.entries(rule).filter(([, value]) => value !== null));

/** What is left of a rule when it is turned to something else: who is told, and how. */
export function telling({ message, priority, notify, at_most_every, enabled }: AlertRule): AlertRule {
  return { message, priority, notify, at_most_every, enabled };
}

/** The rest of it. */
export const watching = (rule: AlertRule): AlertRule => ({ ...rule, ...telling({}) });

export function asKind(rule: AlertRule, { start, isAboutServer }: Kind): AlertRule {
  const { view, activity, when, filter, slice, zone, ignore_older_than } = rule;
  const instances = isAboutServer ? {} : { view, activity, when, filter, slice, zone, ignore_older_than };
  return { ...telling(rule), ...instances, ...start };
}

export const ruleToSend = (rule: AlertRule): AlertRule => ({
  ...withoutNulls(rule),
  slice: withoutOpenSlices({ slices: rule.slice }).slices,
});

/** What must still be filled in before the server can make sense of it. */
export function lacking(rule: AlertRule): string | undefined {
  const { kind, isAboutServer } = kindOf(rule);
  const { view, activity, when, filter, slice = {}, overdue, above, below, expect } = ruleToSend(rule);
  if (!isAboutServer && !view && !activity) return "Choose what to watch.";
  if (kind === "match" && !when && !filter && Object.keys(slice).length === 0) return "Add a condition.";
  if (overdue && !(overdue.from && overdue.to)) return "Choose both milestones.";
  if (kind === "measure" && above === undefined && below === undefined) return "Give the line.";
  if (expect && !(expect.at_least && expect.by)) return "Say how many are expected, and by when.";
}

/** Of a list that is typed with commas. */
export const entriesOf = (text: string): string[] =>
  text
    .split(",")
    .map((it) => it.trim())
    .filter(Boolean);
