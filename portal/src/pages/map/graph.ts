// Chooses which of a map's steps and edges to draw, and lays them out.

import type { Edge, ProcessMap } from "../../api/types";
import { curve, place, type Box, type Point } from "../../lib/layout";

export const MOST_STEPS = 60;
export const MOST_EDGES = 150;
export const NAME_CHARACTERS = 42;
/** No milestone's name starts with `_`. */
export const [START, END] = ["_start", "_end"];

export interface Arc {
  from: string;
  to: string;
  count: number;
  /** Not for those from the start and to the end. */
  edge?: Edge;
}

export interface Drawing {
  width: number;
  height: number;
  boxes: Map<string, Box>;
  /** In the order of the shape's arcs. */
  routes: { path: string; label: Point }[];
}

/** All that a layout depends on: each arc's ends and weight. While it stays the same, the map stands still. */
export type Shape = [from: string, to: string, weight: number][];

/** The commonest first, after those that give each step a way in and a way out. */
export function rankArcs({ steps, edges }: ProcessMap): { arcs: Arc[]; needed: number } {
  const shown = steps.slice(0, MOST_STEPS);
  const names = new Set(shown.map((step) => step.name));
  const all: Arc[] = [
    ...edges.filter(({ from, to }) => names.has(from) && names.has(to)).map((edge) => ({ ...edge, edge })),
    ...shown.map((step) => ({ from: START, to: step.name, count: step.starts })),
    ...shown.map((step) => ({ from: step.name, to: END, count: step.ends })),
  ]
    .filter((arc) => arc.count > 0)
    .sort((a, b) => b.count - a.count);
  const ways = shown.flatMap(({ name }) => [
    all.find((arc) => arc.to === name && arc.from !== name),
    all.find((arc) => arc.from === name && arc.to !== name),
  ]);
  const needed = all.filter((arc) => ways.includes(arc));
  return { arcs: [...needed, ...all.filter((arc) => !ways.includes(arc))], needed: needed.length };
}

export function shapeOf(arcs: Arc[]): Shape {
  const most = Math.max(...arcs.map((arc) => arc.count));
  return arcs.map(({ from, to, count }) => [from, to, count > most / 4 ? 16 : count > most / 40 ? 4 : 1]);
}

const LOOP_PIXELS = 84;

export function layOut(shape: Shape): Drawing {
  const names = [...new Set([START, ...shape.flatMap(([from, to]) => [from, to])])];
  const loops = new Set(shape.filter(([from, to]) => from === to).map(([name]) => name));
  const sizeOf = (name: string) =>
    name === START || name === END
      ? { width: 64, height: 26 }
      : { width: Math.max(170, 28 + 7.7 * Math.min(name.length, NAME_CHARACTERS)), height: 44 };

  const {
    width,
    height,
    boxes,
    routes: lines,
  } = place(
    new Map(names.map((name) => [name, sizeOf(name)])),
    shape.map(([from, to, weight]) => [
      from,
      to,
      { weight, width: from === to ? LOOP_PIXELS - 20 : 68, height: 18, labelpos: "c" },
    ]),
    // A tangled map grows wide, and its arcs need height to stay apart.
    { ranksep: Math.min(120, 26 + 3 * Math.max(0, shape.length - 24)), nodesep: 28, marginy: 6 },
  );
  const routes = lines.map(({ points, x, y }, index) => {
    const [from = "", to] = shape[index] ?? [];
    const box = boxes.get(from);
    if (from === to && box) {
      const [x, y] = [box.x + box.width / 2, box.y];
      return {
        path: `M${x},${y - 14} C${x + 56},${y - 40} ${x + 56},${y + 40} ${x},${y + 14}`,
        label: { x: x + 46, y },
      };
    }
    // The curve cuts the corner at which the label was placed, so that moves a little with it.
    const at = points.findIndex((point) => point.x === x && point.y === y);
    const pull = ((points[at - 1]?.x ?? x) + (points[at + 1]?.x ?? x) - 2 * x) / 8;
    return { path: curve(points), label: { x: at < 0 ? x : x + pull, y } };
  });
  return { width: width + (loops.size > 0 ? 16 : 0), height, boxes, routes };
}
