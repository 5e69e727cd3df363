// A flow as a graph of service instances and the messages between them.

import type { FlowService } from "../../api/types";
import { curve, place, type Box, type Size } from "../../lib/layout";

const SERVICE = { width: 208, height: 50 };
const MESSAGE = { width: 164, height: 24 };
/** A drawing wider than this is turned on its side, where a fan-out takes less room. */
const WIDEST_PIXELS = 1000;

/** Messages that go between the same service instances are drawn as one. */
export interface Bundle {
  ids: string[];
  /** Positions in the list of service instances. */
  from: number[];
  to: number[];
}

export interface Drawing extends Size {
  services: (Box | undefined)[];
  bundles: (Box | undefined)[];
  arrows: { bundle: number; path: string }[];
}

/** The asked-for message stays on its own. */
export function bundlesOf(services: FlowService[], asked: string): Bundle[] {
  const messages = new Map<string, Omit<Bundle, "ids">>();
  const endsOf = (id: string) => messages.get(id) ?? messages.set(id, { from: [], to: [] }).get(id)!;
  services.forEach((service, position) => {
    for (const id of new Set(service.in)) endsOf(id).to.push(position);
    for (const id of new Set(service.out)) endsOf(id).from.push(position);
  });
  // Every span has an ID to put out, which is of no interest unless another takes it in.
  const isIdle = ({ from, to }: Omit<Bundle, "ids">) => to.length === 0 && from.every((it) => services[it]?.trace);
  const drawn = [...messages].filter(([id, ends]) => id === asked || !isIdle(ends));
  const groups = Map.groupBy(drawn, ([id, ends]) => (id === asked ? "" : JSON.stringify(ends)));
  return [...groups.values()].map((group) => ({ ...group[0]![1], ids: group.map(([id]) => id) }));
}

/** All that a layout depends on. While it stays the same, the graph stands still. */
export type Shape = [services: number, bundles: Omit<Bundle, "ids">[]];

export const shapeOf = (services: FlowService[], bundles: Bundle[]): Shape => [
  services.length,
  bundles.map(({ from, to }) => ({ from, to })),
];

export function layOut([count, bundles]: Shape): Drawing {
  const services = Array.from({ length: count }, (_, position) => `s${position}`);
  const nodes = new Map([
    ...services.map((name) => [name, SERVICE] as const),
    ...bundles.map((_, bundle) => [`m${bundle}`, MESSAGE] as const),
  ]);
  const arrows = bundles.flatMap(({ from, to }, bundle) => [
    ...from.map((it) => ({ bundle, ends: [`s${it}`, `m${bundle}`] as [string, string] })),
    ...to.map((it) => ({ bundle, ends: [`m${bundle}`, `s${it}`] as [string, string] })),
  ]);
  const placed = (rankdir: "TB" | "LR") =>
    place(
      nodes,
      arrows.map(({ ends }) => ends),
      { rankdir, ranksep: rankdir === "TB" ? 22 : 40, nodesep: 20, marginy: 10 },
    );
  const upright = placed("TB");
  const isTooWide = upright.width > Math.max(WIDEST_PIXELS, 2 * upright.height);
  const { width, height, boxes, routes } = isTooWide ? placed("LR") : upright;
  return {
    width,
    height,
    services: services.map((name) => boxes.get(name)),
    bundles: bundles.map((_, bundle) => boxes.get(`m${bundle}`)),
    arrows: arrows.map(({ bundle }, index) => ({ bundle, path: curve(routes[index]?.points ?? []) })),
  };
}
