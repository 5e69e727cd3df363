// Lays out a directed graph in layers.

import dagre from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Box = Point & Size;

export interface Placed extends Size {
  boxes: Map<string, Box>;
  /** In the order of the edges. The point itself is the label's, if the edge has one. */
  routes: (Point & { points: Point[] })[];
}

type Edge = [from: string, to: string, settings?: Partial<Size> & { weight?: number; labelpos?: "c" }];

export function place(
  nodes: Map<string, Size>,
  edges: Edge[],
  settings: { rankdir?: "TB" | "LR"; ranksep: number; nodesep: number; marginy: number },
): Placed {
  // The library keeps nodes in plain objects, where a name such as `constructor` is taken.
  const ids = new Map([...nodes.keys()].map((name, index) => [name, `n${index}`]));
  const id = (name: string) => ids.get(name) ?? "";
  const graph = new dagre.graphlib.Graph().setGraph({ edgesep: 12, marginx: 16, acyclicer: "greedy", ...settings });
  for (const [name, size] of nodes) graph.setNode(id(name), { ...size });
  for (const [from, to, own] of edges) graph.setEdge(id(from), id(to), { ...own });
  dagre.layout(graph);
  const { width = 0, height = 0 } = graph.graph() as Partial<Size>;
  return {
    width,
    height,
    boxes: new Map([...nodes].map(([name, size]) => [name, { ...(graph.node(id(name)) as Point), ...size }])),
    routes: edges.map(([from, to]) => graph.edge(id(from), id(to)) as Placed["routes"][number]),
  };
}

/** A curve that starts and ends at the outer points, and is drawn towards the others. */
export function curve(points: Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${x},${y}`;
    return index === points.length - 2
      ? `Q${x},${y} ${(x + 4 * next.x) / 5},${(y + 4 * next.y) / 5}`
      : `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return parts.join(" ");
}
