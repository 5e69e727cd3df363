// What is usual for an activity, and which of its instances are stuck by that measure.

import { useQuery } from "@tanstack/react-query";
import { live } from "../api/queries";
import type { Filter, Pivot, Pivoted } from "../api/types";
import { counted } from "../lib/format";
import { hasStatus, type Subject } from "../lib/links";
import { routeOf } from "./catalog";

const UNKNOWN_SECONDS = 7 * 86_400;
const SHORTEST_SECONDS = 15 * 60;

export interface Usual {
  /** How many there are to go by. */
  completed: number;
  /** Lead times in seconds: from an instance's first event to its last. */
  median: number;
  p95: number;
  /** An active instance is stuck once it has been idle for this long. */
  stuckSeconds: number;
  /** The same, as the API takes it. */
  stuckAfter: string;
}

/** Rounded up, so that it stays the same while instances complete. */
function roughly(seconds: number): Pick<Usual, "stuckSeconds" | "stuckAfter"> {
  const [size, unit] = seconds > 86_400 ? [86_400, "days"] : seconds > 3600 ? [3600, "hours"] : [60, "minutes"];
  const count = Math.ceil(seconds / size);
  return { stuckSeconds: count * size, stuckAfter: `${count} ${unit}` };
}

function toUsual({ instances, rows }: Pivoted): Usual {
  const [median = 0, p95 = 0] = (rows[0] ?? []).map(Number);
  // The rows of an imported table are one event each, which says nothing about how long they took.
  const completed = p95 > 0 ? instances : 0;
  return { completed, median, p95, ...roughly(completed > 0 ? Math.max(p95, SHORTEST_SECONDS) : UNKNOWN_SECONDS) };
}

/** Asks for totals over all of a subject's instances that the scope keeps. */
export const totalsOf = (subject: Subject, pivot: Pivot) =>
  live<Pivoted>(routeOf(subject, "pivot"), { ...pivot, activity: subject.activity });

export function useUsual(activity: string, view?: string | null) {
  const request = { measures: ["median(_elapsed)", "p95(_elapsed)"], scope: { filter: hasStatus("completed") } };
  return useQuery({ ...totalsOf({ view, activity }, request), select: toUsual });
}

export const stuckFilter = (idleFor: string): Filter => ({
  all: [hasStatus("active"), { field: "_last_at", op: "before-last", value: idleFor }],
});

/** `idleFor` is the activity's own measure by default. */
export function useStuckCount(activity: string, idleFor?: string, view?: string | null) {
  const usual = useUsual(activity, view).data;
  const limit = idleFor ?? usual?.stuckAfter;
  const request = { measures: ["count()"], scope: { filter: stuckFilter(limit ?? "") } };
  return useQuery({
    ...totalsOf({ view, activity }, request),
    enabled: !!limit,
    placeholderData: (previous) => previous,
    select: (reply) => reply.instances,
  });
}

export const stuckMeaning = ({ completed, stuckAfter }: Usual): string =>
  completed > 0
    ? `Active, with no event for ${stuckAfter}. 19 of 20 get from start to finish in less, going by ${counted(completed, "completed instance")}.`
    : `Active, with no event for ${stuckAfter}. There is no usual lead time to go by yet.`;
