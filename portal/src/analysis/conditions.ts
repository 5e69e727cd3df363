// Filters in words, and the operators that suit each type.

import { Exact, type Value } from "../api/json";
import type { Filter, Operator } from "../api/types";
import { isNumeric } from "../lib/format";
import { fieldOf, labelOf, type Catalog } from "./catalog";
import { memberText } from "./scope";

/** `on` is `=` for a milestone's day. */
export type Choice = Operator | "on";

type Words = [Choice, string][];

const EMPTINESS: Words = [
  ["empty", "is empty"],
  ["not-empty", "is not empty"],
];
const EQUALITY: Words = [
  ["=", "is"],
  ["!=", "is not"],
];
const ORDER: Words = [
  [">", "is over"],
  [">=", "is at least"],
  ["<", "is under"],
  ["<=", "is at most"],
];
const TEXT: Words = [
  ["contains", "contains"],
  ["not-contains", "does not contain"],
  ["starts-with", "starts with"],
  ["ends-with", "ends with"],
];
const TIME: Words = [
  ["in-last", "is in the last"],
  ["before-last", "is older than"],
  ["on", "is on"],
  [">", "is after"],
  [">=", "is at or after"],
  ["<", "is before"],
  ["<=", "is at or before"],

  ["empty", "is not reached"],
  ["not-empty", "is reached"],
];
const PATH: Words = [
  ["contains", "passes"],
  ["starts-with", "starts with"],
  ["ends-with", "ends at"],
  ["=", "is"],
];

export function operatorsFor(type: string): Words {
  if (type === "timestamp") return TIME;
  return [...EQUALITY, ...(type === "text" ? TEXT : type === "boolean" ? [] : ORDER), ...EMPTINESS];
}

export const takesNoValue = (op?: Choice | null): boolean => op === "empty" || op === "not-empty";
export const takesSpan = (op?: Choice | null): boolean => op === "in-last" || op === "before-last";

/** Whether the editor can show it. Others, such as a map's paths, can only be removed. */
export const isPlain = ({ field, value }: Filter): boolean => !!field && field !== "_path" && !Array.isArray(value);

export function describe(catalog: Catalog, filter: Filter): string {
  const each = (filters: Filter[], word: string) =>
    filters.map((it) => (it.all || it.any ? `(${describe(catalog, it)})` : describe(catalog, it))).join(` ${word} `);
  const { all, any, not, sql, field, op, value } = filter;
  if (all) return each(all, "and");
  if (any) return each(any, "or");
  if (not) return `not (${describe(catalog, not)})`;
  if (!field) return sql ?? "";
  const values = [value].flat();
  const { type, unit } = fieldOf(catalog, field);
  const operators = field === "_path" ? PATH : [...operatorsFor(type), ...EQUALITY, ...ORDER];
  const verb = operators.find(([own]) => own === op)?.[1] ?? (op === "in" ? "is one of" : op);
  if (field === "_path") return `Path ${verb} ${values.join(" → ") || "no milestone"}`;
  if (takesNoValue(op)) return `${labelOf(field)} ${verb}`;
  // A time with no offset is in the view's zone, and must not be shown as if it were in the viewer's.
  const isInstant = (it: unknown) => typeof it === "string" && /(Z|:\d\d[+-]\d\d:\d\d)$/.test(it);
  const typed = (it: Value | undefined) =>
    typeof it === "string" && isNumeric({ type }) && /^-?\d+(\.\d+)?$/.test(it) ? new Exact(it as `${number}`) : it;
  const texts = values.map((it) =>
    memberText(field, typed(it), type === "timestamp" && !isInstant(it) ? "text" : type),
  );
  return [labelOf(field), verb, texts.join(", "), unit].filter(Boolean).join(" ");
}
