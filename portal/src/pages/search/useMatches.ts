// Holds one unbroken run of a search's rows, around those in sight. While events arrive, scrolling neither repeats nor
// skips a row: downwards the run grows by cursor, and upwards it is lined up by a row that it already has.

import { useCallback, useEffect, useState } from "react";
import { call } from "../../api/client";
import type { Matches, Scalar, Search } from "../../api/types";

const FETCHED_ROWS = 600;
/** How far above the rows in sight a new run starts. */
const EARLIER_ROWS = 200;
const KEPT_ROWS = 10_000;
/** More is fetched when the rows in sight come this near to an end of the run. */
const MARGIN_ROWS = 100;
/** While the scroll bar is being dragged, nothing is fetched. */
const JUMP_DELAY_MS = 60;

interface Run {
  /** Of its first row: the place in the grid, and the place in the server's list. They part as matches come and go. */
  start: number;
  offset: number;
  rows: Scalar[][];
  next?: string | null;
}

/** A number is an offset to jump to. */
type Need = "later" | "earlier" | number;

function needed({ start, offset, rows, next }: Run, first: number, end: number): Need | undefined {
  const last = start + rows.length;
  // The top of the grid is always the top of the list.
  if (first === 0 && (start !== 0 || offset !== 0)) return 0;
  if (first < start - MARGIN_ROWS || (next && first > last + MARGIN_ROWS)) {
    return Math.max(0, Math.floor(first / MARGIN_ROWS) * MARGIN_ROWS - EARLIER_ROWS);
  }
  if (start > 0 && first < start + MARGIN_ROWS) return "earlier";
  return next && end + MARGIN_ROWS > last ? "later" : undefined;
}

/** A row starts with its ID, and ends with the time of its first event. */
const isSameInstance = (a: Scalar[], b: Scalar[] = []) => a[0] === b[0] && a.at(-1) === b.at(-1);

async function extended(run: Run, need: Need, fetch: (where: Search) => Promise<Matches>): Promise<Run> {
  if (need === "later") {
    const { rows, next } = await fetch({ after: run.next });
    const dropped = Math.max(0, run.rows.length - KEPT_ROWS);
    return {
      start: run.start + dropped,
      offset: run.offset + dropped,
      rows: [...run.rows.slice(dropped), ...rows],
      next,
    };
  }
  const offset = need === "earlier" ? Math.max(0, run.offset - EARLIER_ROWS) : need;
  const { rows, next } = await fetch({ offset });
  const known = need === "earlier" ? rows.findIndex((row) => isSameInstance(row, run.rows[0])) : -1;
  return { start: known > 0 ? run.start - known : offset, offset, rows, next };
}

export function useMatches(path: string, request: Search, firstPage: Matches) {
  const [run, setRun] = useState<Run>({ start: 0, offset: 0, ...firstPage });
  const [[first, end], setRange] = useState<[number, number]>([0, 0]);
  const [error, setError] = useState<Error>();
  const need = error ? undefined : needed(run, first, end);

  useEffect(() => {
    if (need === undefined) return;
    const stop = new AbortController();
    const common = { ...request, scope: { ...request.scope, now: firstPage.now }, limit: FETCHED_ROWS };
    const fetch = (where: Search) => call<Matches>(path, { ...common, ...where }, stop.signal);
    const start = () =>
      void extended(run, need, fetch).then(setRun, (error: Error) => stop.signal.aborted || setError(error));
    const timer = setTimeout(start, typeof need === "number" ? JUMP_DELAY_MS : 0);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [need, run, path, request, firstPage]);

  // Matches come and go after they were counted, and the run knows best where the list ends.
  const last = run.start + run.rows.length;
  return {
    count: run.next ? Math.max(firstPage.total ?? 0, last + 1) : last,
    rowAt: (index: number) => run.rows[index - run.start],
    onRange: useCallback((first: number, end: number) => setRange([first, end]), []),
    error,
    retry: () => setError(undefined),
  };
}
