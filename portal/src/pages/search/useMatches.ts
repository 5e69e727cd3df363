// Holds one unbroken run of a search's rows, around those in sight. It grows by cursor, so that scrolling neither
// repeats nor skips a row while events arrive. A jump starts a new run at an offset.

import { useCallback, useEffect, useState } from "react";
import { call } from "../../api/client";
import type { Matches, Scalar, Search } from "../../api/types";

const FETCHED_ROWS = 400;
const KEPT_ROWS = 10_000;
/** More is fetched when the rows in sight come this near to an end of the run. */
const MARGIN_ROWS = 80;
/** While the scroll bar is being dragged, nothing is fetched. */
const JUMP_DELAY_MS = 80;

interface Run {
  start: number;
  rows: Scalar[][];
  next?: string | null;
}

/** `"next"`, an offset to start again from, or nothing. */
function needed({ start, rows, next }: Run, first: number, end: number): "next" | number | undefined {
  const last = start + rows.length;
  if ((start > 0 && first < start) || (next && first > last + FETCHED_ROWS / 2)) {
    return Math.max(0, Math.floor(first / MARGIN_ROWS) * MARGIN_ROWS - FETCHED_ROWS / 2);
  }
  return next && end + MARGIN_ROWS > last ? "next" : undefined;
}

export function useMatches(path: string, request: Search, firstPage: Matches) {
  const [run, setRun] = useState<Run>({ start: 0, ...firstPage });
  const [[first, end], setRange] = useState<[number, number]>([0, 0]);
  const [error, setError] = useState<Error>();
  const need = error ? undefined : needed(run, first, end);

  useEffect(() => {
    if (need === undefined) return;
    const stop = new AbortController();
    async function fetchRows(need: "next" | number) {
      const where = need === "next" ? { after: run.next } : { offset: need };
      const scope = { ...request.scope, now: firstPage.now };
      const page = await call<Matches>(path, { ...request, ...where, scope, limit: FETCHED_ROWS }, stop.signal);
      if (need !== "next") return setRun({ start: need, ...page });
      const dropped = Math.max(0, run.rows.length - KEPT_ROWS);
      setRun({ start: run.start + dropped, rows: [...run.rows.slice(dropped), ...page.rows], next: page.next });
    }
    const start = () => void fetchRows(need).catch((error: Error) => stop.signal.aborted || setError(error));
    const timer = setTimeout(start, need === "next" ? 0 : JUMP_DELAY_MS);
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
