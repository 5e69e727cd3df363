import { useMemo } from "react";
import type { Filter, ProcessMap } from "../../api/types";
import { counted, number, shortened, span } from "../../lib/format";
import type { Box } from "../../lib/layout";
import { hasStatus } from "../../lib/links";
import { Link } from "../../ui/Link";
import { ArrowHead, ZoomFrame } from "../../ui/ZoomFrame";
import { END, layOut, NAME_CHARACTERS, shapeOf, START, type Arc, type Drawing, type Shape } from "./graph";

export type Emphasis = "frequency" | "wait";

export const path = (op: Filter["op"], ...value: string[]): Filter => ({ field: "_path", op, value });

interface Props {
  map: ProcessMap;
  arcs: Arc[];
  by: Emphasis;
  linkTo: (...filters: Filter[]) => string;
}

function about({ from, to, count, edge }: Arc): { title: string; filters: Filter[] } {
  if (from === START) return { title: `${number(count)} start with ${to}`, filters: [path("starts-with", to)] };
  if (!edge)
    return { title: `${number(count)} end with ${from}`, filters: [path("ends-with", from), hasStatus("completed")] };
  const waits = `median wait ${span(edge.median_seconds)}, 19 of 20 within ${span(edge.p95_seconds)}`;
  return { title: `${from} to ${to}: ${counted(count, "time")}, ${waits}`, filters: [path("contains", from, to)] };
}

function Arcs({ arcs, by, linkTo, routes }: Props & { routes: Drawing["routes"] }) {
  const size = (arc: Arc) => (by === "frequency" ? arc.count : (arc.edge?.median_seconds ?? 0));
  const most = Math.max(...arcs.map(size)) || 1;
  const drawn = arcs.flatMap((arc, index) => {
    const [route, strength] = [routes[index], Math.sqrt(size(arc) / most)];
    const label = by === "frequency" ? number(arc.count) : arc.edge && span(arc.edge.median_seconds);
    return route ? [{ arc, route, strength, text: label, ...about(arc) }] : [];
  });
  return drawn
    .sort((a, b) => b.strength - a.strength)
    .map(({ arc, route, strength, text, title, filters }) => {
      const tone = strength < 0.2 || !arc.edge ? "faint" : by;
      return (
        <Link
          key={`${arc.from}\n${arc.to}`}
          className={`arc ${tone} ${arc.edge ? "" : "outer"}`}
          to={linkTo(...filters)}
          aria-label={title}
        >
          <title>{title}</title>
          <path className="reach" d={route.path} />
          <path d={route.path} strokeWidth={arc.edge ? 1.2 + 3.8 * strength : 1.2} markerEnd={`url(#head-${tone})`} />
          {text && (
            <g transform={`translate(${route.label.x} ${route.label.y})`}>
              <rect x={-(3.6 * text.length + 6)} y={-9} width={7.2 * text.length + 12} height={18} rx={9} />
              <text y={4}>{text}</text>
            </g>
          )}
        </Link>
      );
    });
}

function Node({ name, box, map, linkTo }: Props & { name: string; box: Box }) {
  const step = map.steps.find((it) => it.name === name);
  const waiting = map.waiting.find((it) => it.step === name)?.count;
  const frame = (
    <rect x={-box.width / 2} y={-box.height / 2} width={box.width} height={box.height} rx={step ? 8 : 13} />
  );
  return (
    <g transform={`translate(${box.x} ${box.y})`}>
      {step ? (
        <Link
          className={`step ${step.instances < map.instances / 20 ? "rare" : ""}`}
          to={linkTo(path("contains", name))}
        >
          <title>{`${name}: ${counted(step.instances, "instance")}`}</title>
          {frame}
          <text y={-3}>{shortened(name, NAME_CHARACTERS)}</text>
          <text y={14} className="count-line">
            {number(step.instances)}
            {waiting && <tspan> · {number(waiting)} waiting</tspan>}
          </text>
        </Link>
      ) : (
        <g className="terminal">
          {frame}
          <text y={4}>{name === END ? "End" : "Start"}</text>
        </g>
      )}
    </g>
  );
}

export function Diagram(props: Props) {
  const arcs = props.arcs.toSorted((a, b) => a.from.localeCompare(b.from) || a.to.localeCompare(b.to));
  const shape = JSON.stringify(shapeOf(arcs));
  const { width, height, boxes, routes } = useMemo(() => layOut(JSON.parse(shape) as Shape), [shape]);
  return (
    <ZoomFrame label="Process map" width={width} height={height} focus={{ x: boxes.get(START)?.x ?? 0 }}>
      <defs>
        {["faint", props.by].map((tone) => (
          <ArrowHead key={tone} id={`head-${tone}`} className={tone} size={tone === "faint" ? 9 : 13} />
        ))}
      </defs>
      <Arcs {...props} arcs={arcs} routes={routes} />
      {[...boxes]
        .sort(([, a], [, b]) => a.y - b.y)
        .map(([name, box]) => (
          <Node key={name} {...props} name={name} box={box} />
        ))}
    </ZoomFrame>
  );
}
