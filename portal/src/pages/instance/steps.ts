import type { Edge, Instance, ProcessMap } from "../../api/types";

const MOST_STEPS = 40;

export interface Step {
  name: string;
  at: string;
  source?: string | null;
}

/** The milestones passed, in order. Repeats are among them, unless the history is too long for that. */
export function stepsOf({ milestones, data, events, event_count }: Instance): Step[] {
  const current = milestones.map((name) => {
    const at = String(data[name]);
    const told = events.find((event) => (event.milestone === name && event.at === at) || event.data[name] === at);
    return { name, at, source: told?.source };
  });
  const passed = events.flatMap(({ milestone, at, source }) =>
    milestone && milestones.includes(milestone) ? [{ name: milestone, at, source }] : [],
  );
  if (events.length < event_count || passed.length > MOST_STEPS) return current;
  const others = current.filter((step) => !passed.some(({ name, at }) => name === step.name && at === step.at));
  return [...passed, ...others].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** With no `to`, the commonest way on from `from`. */
export const edgeOf = (map: ProcessMap | undefined, from: string, to?: string): Edge | undefined =>
  map?.edges.find((edge) => edge.from === from && (to === undefined || edge.to === to));

/** Fewer than this say nothing about what is usual. */
export const FEWEST_TO_COMPARE = 5;

export const isSlow = (edge: Edge | undefined, seconds: number): boolean =>
  !!edge && edge.count >= FEWEST_TO_COMPARE && seconds > edge.p95_seconds * 1.01 && seconds > 1;
