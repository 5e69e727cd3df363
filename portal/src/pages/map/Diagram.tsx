import { Minus, Plus } from "lucide-react";
import { useLayoutEffect, useMemo, useRef, useState, type PointerEvent } from "react";
import type { Filter, ProcessMap } from "../../api/types";
import { counted, number, span } from "../../lib/format";
import { hasStatus } from "../../lib/links";
import { Link } from "../../ui/Link";
import { END, layOut, NAME_CHARACTERS, shapeOf, START, type Arc, type Box, type Drawing, type Shape } from "./graph";

const ZOOM_STEP = 1.25;
/** Rather than shrink further to fit, the map scrolls. That is more of a bother sideways. */
const [SMALLEST_DOWN, SMALLEST_ACROSS] = [0.62, 0.4];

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
          <text y={-3}>{name.length > NAME_CHARACTERS ? `${name.slice(0, NAME_CHARACTERS - 1)}…` : name}</text>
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

/** Fingers pan by themselves. */
function pan({ currentTarget, pointerType, buttons, movementX, movementY }: PointerEvent): void {
  if (pointerType === "mouse" && buttons === 1) currentTarget.parentElement?.scrollBy(-movementX, -movementY);
}

export function Diagram(props: Props) {
  const arcs = props.arcs.toSorted((a, b) => a.from.localeCompare(b.from) || a.to.localeCompare(b.to));
  const shape = JSON.stringify(shapeOf(arcs));
  const { width, height, boxes, routes } = useMemo(() => layOut(JSON.parse(shape) as Shape), [shape]);
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState({ width, height });
  const [zoom, setZoom] = useState(1);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const observer = new ResizeObserver(() =>
      setRoom({ width: element.offsetWidth - 20, height: element.offsetHeight - 20 }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const scale =
    zoom * Math.min(1.15, Math.max(SMALLEST_ACROSS, room.width / width), Math.max(SMALLEST_DOWN, room.height / height));
  const startAt = (boxes.get(START)?.x ?? 0) * scale;
  useLayoutEffect(() => {
    frame.current?.scrollTo({ left: startAt - room.width / 2 });
  }, [startAt, room.width]);
  return (
    <div className="diagram">
      <div ref={frame} className="frame" tabIndex={0} role="group" aria-label="Process map">
        <svg onPointerMove={pan} width={width * scale} height={height * scale} viewBox={`0 0 ${width} ${height}`}>
          <defs>
            {["faint", props.by].map((tone) => (
              <marker
                key={tone}
                id={`head-${tone}`}
                className={tone}
                viewBox="0 0 10 10"
                refX={8}
                refY={5}
                markerWidth={tone === "faint" ? 9 : 13}
                markerHeight={13}
                markerUnits="userSpaceOnUse"
                orient="auto"
              >
                <path d="M0,0 L10,5 L0,10 z" />
              </marker>
            ))}
          </defs>
          <Arcs {...props} arcs={arcs} routes={routes} />
          {[...boxes]
            .sort(([, a], [, b]) => a.y - b.y)
            .map(([name, box]) => (
              <Node key={name} {...props} name={name} box={box} />
            ))}
        </svg>
      </div>
      <div className="zoom">
        <button className="icon-button" aria-label="Zoom in" onClick={() => setZoom(Math.min(4, zoom * ZOOM_STEP))}>
          <Plus />
        </button>
        <button className="icon-button" aria-label="Zoom out" onClick={() => setZoom(Math.max(0.2, zoom / ZOOM_STEP))}>
          <Minus />
        </button>
      </div>
    </div>
  );
}
