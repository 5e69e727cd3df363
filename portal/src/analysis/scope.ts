import { useMemo } from "react";
import type { Filter, Members, Scalar, Scope } from "../api/types";
import { valueText } from "../lib/format";
import { scopeParams } from "../lib/links";
import { periodText, timeLevelOf } from "../lib/periods";
import { change, jsonParam, textParam, useParams } from "../lib/router";

export interface Scoping {
  scope: Scope;
  setScope: (scope: Scope) => void;
}

export function useScope(): Scope {
  const params = useParams();
  return useMemo(
    () => ({
      filter: jsonParam<Filter>(params, "filter"),
      slices: jsonParam<Members>(params, "slices"),
      window: textParam(params, "window"),
      now: textParam(params, "now"),
      zone: textParam(params, "zone"),
    }),
    [params],
  );
}

export const setScope = (scope: Scope): void => change(scopeParams(scope));

/** The filters that must all hold. */
export const conditionsOf = ({ filter }: Scope): Filter[] => (filter ? (filter.all ?? [filter]) : []);

export const withConditions = (scope: Scope, all: Filter[]): Scope => ({
  ...scope,
  filter: all.length > 0 ? { all } : undefined,
});

export const narrowed = (scope: Scope, ...more: Filter[]): Scope =>
  withConditions(scope, [...conditionsOf(scope), ...more]);

export const without = (members: Members | null | undefined, level: string): Members =>
  Object.fromEntries(Object.entries(members ?? {}).filter(([name]) => name !== level));

export function memberText(level: string, member: Scalar | undefined, type = "text"): string {
  if (member === null || member === undefined) return "(empty)";
  if (member === "") return "(blank)";
  const period = timeLevelOf(level);
  return period && typeof member === "string" ? periodText(period, member) : valueText(member, { type });
}
