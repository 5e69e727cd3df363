import type { Edge, Instance, ProcessMap } from "../../api/types";

export interface Step {
  name: string;
  at: string;
  source?: string | null;
}

export function stepsOf({ steps, events }: Instance): Step[] {
  return steps.map(({ name, at }) => {
    const told = events.find((event) => (event.milestone === name && event.at === at) || event.data[name] === at);
    return { name, at, source: told?.source };
  });
}

/** With no `to`, the commonest way on from `from`. */
export const edgeOf = (map: ProcessMap | undefined, from: string, to?: string): Edge | undefined =>
  map?.edges.find((edge) => edge.from === from && (to === undefined || edge.to === to));

/** Fewer than this say nothing about what is usual. */
export const FEWEST_TO_COMPARE = 5;

export const isSlow = (edge: Edge | undefined, seconds: number): boolean =>
  !!edge && edge.count >= FEWEST_TO_COMPARE && seconds > edge.p95_seconds * 1.01 && seconds > 1;
