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

/** Fewer than this say nothing about what is usual. */
export const FEWEST_TO_COMPARE = 5;
/** A way on that a smaller part of a step's instances have taken is not what to expect. */
const LEAST_SHARE = 0.05;

/** With no `to`, the commonest way on from `from`. Nothing if that is too rare to compare with. */
export function usualEdge(map: ProcessMap | undefined, from: string, to?: string): Edge | undefined {
  const edge = map?.edges.find((edge) => edge.from === from && (to === undefined || edge.to === to));
  const passed = to === undefined ? (map?.steps.find((step) => step.name === from)?.count ?? 0) : 0;
  return edge && edge.count >= Math.max(FEWEST_TO_COMPARE, passed * LEAST_SHARE) ? edge : undefined;
}

/** The percentile may be rounded by up to 1%. */
export const isSlow = (edge: Edge | undefined, seconds: number): boolean =>
  !!edge && seconds > Math.max(1, edge.p95_seconds * 1.01);
