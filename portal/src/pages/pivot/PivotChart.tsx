import { lazy, Suspense, useEffect } from "react";
import type { Catalog } from "../../analysis/catalog";
import type { Chart, Members } from "../../api/types";
import { navigate } from "../../lib/router";
import type { Plot } from "./plot";

const loadCanvas = () => import("./Canvas");
const Canvas = lazy(loadCanvas);

/** The charting library is large, so it loads while the figures do. A failure shows when a chart is drawn. */
export function useChartsSoon(): void {
  useEffect(() => void loadCanvas().catch(() => {}), []);
}

/** A stack of averages would show a total that means nothing. */
export function addsUp({ measures }: Catalog, measure: string): boolean {
  return /^\s*(count|sum|omitted)\s*\((?!\s*distinct\s)/i.test(
    measures.find((it) => it.name === measure)?.formula ?? measure,
  );
}

interface Props {
  catalog: Catalog;
  plot: Plot;
  kind: Chart;
  cellLink: (cell: Members) => string;
}

export function PivotChart({ catalog, plot, kind, cellLink }: Props) {
  const drawn = kind === "stacked" && !addsUp(catalog, plot.measure.name) ? "bars" : kind;
  return (
    <>
      <Suspense fallback={<div className="chart" aria-busy />}>
        <Canvas plot={plot} kind={drawn} pick={(cell) => navigate(cellLink(cell))} />
      </Suspense>
      <ul className="legend">
        {plot.series.map(({ name }, index) => (
          <li key={index}>
            <span className="dot" style={{ background: `var(--series-${index})` }} />
            <span className="clipped">{name}</span>
          </li>
        ))}
      </ul>
      {plot.notes.length > 0 && <p className="quiet small">{plot.notes.join(" ")}</p>}
    </>
  );
}
