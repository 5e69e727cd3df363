import { Minus, Plus } from "lucide-react";
import { useLayoutEffect, useRef, useState, type PointerEvent, type ReactNode } from "react";
import "./diagram.css";

const ZOOM_STEP = 1.25;
/** Rather than shrink further to fit, a drawing scrolls. That is more of a bother sideways. */
const [SMALLEST_DOWN, SMALLEST_ACROSS] = [0.62, 0.4];

/** Fingers pan by themselves. */
function pan({ currentTarget, pointerType, buttons, movementX, movementY }: PointerEvent): void {
  if (pointerType === "mouse" && buttons === 1) currentTarget.parentElement?.scrollBy(-movementX, -movementY);
}

export function ArrowHead({ id, className, size }: { id: string; className?: string; size: number }) {
  return (
    <marker
      id={id}
      className={className}
      viewBox="0 0 10 10"
      refX={8}
      refY={5}
      markerWidth={size}
      markerHeight={13}
      markerUnits="userSpaceOnUse"
      orient="auto"
    >
      <path d="M0,0 L10,5 L0,10 z" />
    </marker>
  );
}

interface Props {
  label: string;
  width: number;
  height: number;
  /** The place that is scrolled to. */
  focus: { x: number; y?: number };
  /** It scrolls rather than shrink below this scale. */
  smallest?: number;
  children: ReactNode;
}

/** A drawing that fits its room, and can be zoomed and dragged. */
export function ZoomFrame({ label, width, height, focus, smallest = 0, children }: Props) {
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
    zoom *
    Math.min(
      1.15,
      Math.max(smallest, SMALLEST_ACROSS, room.width / width),
      Math.max(smallest, SMALLEST_DOWN, room.height / height),
    );
  const left = focus.x * scale - room.width / 2;
  const top = focus.y === undefined ? undefined : focus.y * scale - room.height / 2;
  useLayoutEffect(() => {
    frame.current?.scrollTo({ left, top });
  }, [left, top]);
  return (
    <div className="diagram">
      <div ref={frame} className="frame" tabIndex={0} role="group" aria-label={label}>
        <svg onPointerMove={pan} width={width * scale} height={height * scale} viewBox={`0 0 ${width} ${height}`}>
          {children}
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
