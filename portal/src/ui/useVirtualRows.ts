// Browsers cap an element's height, far below what a million rows need. So the scroll bar is shorter than the list:
// dragging it jumps in proportion, and small steps move pixel for pixel, so that no row is skipped.

import { useEffect, useLayoutEffect, useRef, useState, type UIEvent } from "react";
import { flushSync } from "react-dom";

const ROW_PIXELS = 33;
const MOST_PIXELS = 4_000_000;
/** At both ends, the bar and the list agree. */
const END_PIXELS = 100_000;
const SPARE_ROWS = 10;
const RESTED_MS = 150;

/** Where the scroll bar is, and where the list is. */
interface Place {
  bar: number;
  list: number;
}

/** Carries a position over from a length of `from` to one of `to`. */
function scaled(position: number, from: number, to: number): number {
  if (from === to || position <= END_PIXELS) return position;
  if (position >= from - END_PIXELS) return to - (from - position);
  return END_PIXELS + ((position - END_PIXELS) * (to - 2 * END_PIXELS)) / (from - 2 * END_PIXELS);
}

export function useVirtualRows(count: number) {
  const ref = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState(0);

  const [start] = useState(() => (history.state as Place | null) ?? { bar: 0, list: 0 });
  const [{ bar, list }, setPlace] = useState(start);
  useEffect(() => {
    // Going back to a list finds it where it was left.
    const address = location.href;
    const timer = setTimeout(() => address === location.href && history.replaceState({ bar, list }, ""), RESTED_MS);
    return () => clearTimeout(timer);
  }, [bar, list]);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const observer = new ResizeObserver(() => setHeight(element.clientHeight));
    observer.observe(element);
    element.scrollTop = start.bar;
    return () => observer.disconnect();
  }, [start]);

  const listPixels = count * ROW_PIXELS;
  const barPixels = Math.min(listPixels, MOST_PIXELS);
  const first = Math.max(0, Math.min(Math.floor(list / ROW_PIXELS), count) - SPARE_ROWS);
  const end = Math.min(count, first + Math.ceil(height / ROW_PIXELS) + 2 * SPARE_ROWS);
  const above = Math.max(0, first * ROW_PIXELS - (list - bar));
  const below = Math.max(0, barPixels - above - (end - first) * ROW_PIXELS);

  function onScroll({ currentTarget: { scrollTop } }: UIEvent<HTMLElement>) {
    setPlace((old) => {
      const isStep = Math.abs(scrollTop - old.bar) <= 2 * height && scrollTop > 0 && scrollTop + height < barPixels;
      return {
        bar: scrollTop,
        list: isStep ? old.list + scrollTop - old.bar : scaled(scrollTop, barPixels, listPixels),
      };
    });
  }

  /** Steps have moved the bar too far. It goes back, and the rows stay where they are. */
  function onScrollEnd({ currentTarget: element }: UIEvent<HTMLElement>) {
    const current = list + element.scrollTop - bar;
    const due = Math.round(scaled(current, listPixels, barPixels));
    const tolerated = Math.min(due, barPixels - due) > END_PIXELS ? END_PIXELS / 4 : ROW_PIXELS;
    if (Math.abs(element.scrollTop - bar) < 2 * height && Math.abs(due - element.scrollTop) > tolerated) {
      flushSync(() => setPlace({ bar: due, list: current }));
      element.scrollTop = due;
    }
  }

  return { first, end, above, below, scroller: { ref, onScroll, onScrollEnd } };
}
