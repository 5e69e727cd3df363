// What a subject offers: its columns, levels and measures, under the names that people read.

import { activityPath } from "../api/client";
import type { Activities, Activity, Scope, ViewActivity, Views } from "../api/types";
import { viewerZone, type Kind } from "../lib/format";
import type { Subject } from "../lib/links";
import { TIME_LEVELS, timeLevelOf } from "../lib/periods";

export interface Field extends Kind {
  name: string;
}

export interface Catalog {
  subject: Subject;
  /** The zone of its days and months. */
  zone: string;
  columns: Field[];
  dimensions: ViewActivity["dimensions"];
  measures: ViewActivity["measures"];
}

const OWN_COLUMNS = new Map([
  ["_id", { label: "ID", type: "text" }],
  ["_status", { label: "Status", type: "text" }],
  ["_first_at", { label: "First event", type: "timestamp" }],
  ["_last_at", { label: "Last event", type: "timestamp" }],
  ["_events", { label: "Events", type: "integer" }],
  ["_archived", { label: "Archived", type: "boolean" }],
]);
const ELAPSED: Field = { name: "_elapsed", type: "float", unit: "seconds" };

export const FUNCTIONS = new Map([
  ["count", "Count"],
  ["distinct", "Different values"],
  ["sum", "Sum"],
  ["avg", "Average"],
  ["median", "Median"],
  ["p95", "95th percentile"],
  ["min", "Least"],
  ["max", "Greatest"],
]);

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export const findActivity = ({ activities }: Activities, name: string): Activity | undefined =>
  activities.find((it) => [it.name, ...it.former_names].some((own) => sameName(own, name)));

export const itemFields = (activity: Activity): Field[] =>
  activity.items.map(({ name, type }) => ({ name, type: type === "milestone" ? "timestamp" : type }));

export const viewFields = ({ columns, units }: ViewActivity): Field[] =>
  columns.map((column) => ({ ...column, unit: Object.hasOwn(units, column.name) ? units[column.name] : undefined }));

export function catalogOf(subject: Subject, activities: Activities, { views }: Views): Catalog | undefined {
  const activity = findActivity(activities, subject.activity);
  if (!activity) return undefined;
  if (!subject.view) {
    const own = [...OWN_COLUMNS].map(([name, { type }]) => ({ name, type }));
    const columns = [...own, ...itemFields(activity), ELAPSED];
    return { subject: { activity: activity.name }, zone: viewerZone, columns, dimensions: [], measures: [] };
  }
  const view = views.find((it) => sameName(it.name, subject.view ?? ""));
  const shown = view?.activities.find((it) => it.name === activity.name);
  if (!view || !shown) return undefined;
  const [columns, { dimensions, measures }] = [[...viewFields(shown), ELAPSED], shown];
  return { subject: { view: view.name, activity: shown.name }, zone: view.zone, columns, dimensions, measures };
}

export function fieldOf({ columns }: Catalog, name: string): Field {
  return columns.find((column) => sameName(column.name, name)) ?? { name, type: "text" };
}

export const milestonesOf = ({ columns }: Catalog): string[] =>
  columns.filter(({ name, type }) => type === "timestamp" && !name.startsWith("_")).map(({ name }) => name);

/** Of a column, a level or a measure. */
export function labelOf(name: string): string {
  if (name === ELAPSED.name) return "Lead time";
  if (name === "count()") return "Instances";
  const [, called = "", argument = ""] = /^(\w+)\("(.+)"\)$/.exec(name) ?? [];
  if (FUNCTIONS.has(called)) return `${FUNCTIONS.get(called)} of ${labelOf(argument.replaceAll('""', '"'))}`;
  const [, progress, depth] = /^(.+)\.([1-7])$/.exec(name) ?? [];
  if (progress) return `${progress} (level ${depth})`;
  const level = timeLevelOf(name);
  if (level) return `${labelOf(name.slice(0, -level.length - 1))} (${level})`;
  return OWN_COLUMNS.get(name)?.label ?? name;
}

export const labelWithUnit = ({ name, unit }: { name: string; unit?: string | null }): string =>
  labelOf(name) + (unit && unit !== "seconds" && !sameName(unit, name) ? ` (${unit})` : "");

/** As a name in SQL or in a formula. */
export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export const formula = (called: string, column: string): string => `${called}(${quoted(column)})`;

export function fits(called: string, { type }: Kind): boolean {
  const isNumber = ["integer", "decimal", "float"].includes(type);
  if (called === "count" || called === "distinct") return true;
  return isNumber || (type === "timestamp" && (called === "min" || called === "max"));
}

/** All that can be measured, the view's own first. */
export function measuresOf({ measures, columns }: Catalog): { name: string; group: string }[] {
  const formulas = [...FUNCTIONS.keys()]
    .toSorted((a, b) => Number(fits(a, { type: "text" })) - Number(fits(b, { type: "text" })))
    .flatMap((called) => columns.filter((column) => fits(called, column)).map(({ name }) => formula(called, name)));
  return [
    ...measures.map(({ name }) => ({ name, group: "The view's" })),
    ...["count()", ...formulas].map((name) => ({ name, group: "Others" })),
  ];
}

/** A dimension of one value goes by its own name. */
export const declaredLevels = ({ name, type, levels }: Catalog["dimensions"][number]): string[] =>
  type === "data" && levels.length === 1 ? [name] : levels;

/** All that a pivot can group by, the view's own first. */
export function levelsOf({ dimensions, columns }: Catalog): { name: string; group: string }[] {
  const declared = dimensions.flatMap(declaredLevels);
  const others = columns.filter(({ name }) => !declared.includes(name) && name !== "_id");
  const ownLast = others.toSorted((a, b) => Number(a.name.startsWith("_")) - Number(b.name.startsWith("_")));
  const times = ownLast.filter(({ type }) => type === "timestamp");
  const periods = times.flatMap(({ name }) => TIME_LEVELS.map((level) => `${name}.${level}`));
  const values = ownLast.filter(({ type }) => type !== "timestamp" && type !== "float");
  return [
    ...declared.map((name) => ({ name, group: "Dimensions" })),
    ...values.map(({ name }) => ({ name, group: "Values" })),
    ...periods.filter((name) => !declared.includes(name)).map((name) => ({ name, group: "Times" })),
  ];
}

/** The level that a member of this one is usually broken down by. */
export function levelBelow({ dimensions }: Catalog, name: string): string | undefined {
  const levels = dimensions.find((dimension) => dimension.levels.includes(name))?.levels ?? [];
  const period = timeLevelOf(name);
  const finer = { year: "month", quarter: "month", month: "day", week: "day", day: "hour", hour: "minute" }[
    period ?? ""
  ];
  return levels[levels.indexOf(name) + 1] ?? (period && finer && name.slice(0, -period.length) + finer);
}

export function routeOf({ view, activity }: Subject, route: "pivot" | "search" | "map"): string {
  const ofView = view ? `/views/${encodeURIComponent(view)}` : "";
  return `${ofView}${view && route !== "map" ? "" : activityPath(activity)}/${route}`;
}

/** A view has a zone of its own, so that all its readers get the same totals. With none, days are the viewer's. */
export function scopeToSend({ view }: Subject, scope: Scope = {}): Scope {
  return { ...withoutOpenSlices(scope), zone: scope.zone ?? (view ? undefined : viewerZone) };
}

/** A slice with no members chosen yet keeps everything. */
export function withoutOpenSlices(scope: Scope): Scope {
  const chosen = Object.entries(scope.slices ?? {}).filter(([, it]) => !Array.isArray(it) || it.length > 0);
  return { ...scope, slices: Object.fromEntries(chosen) };
}
