import { memo, useEffect, useMemo, type ReactNode } from "react";
import type { Scalar } from "../api/types";
import { isNumeric, valueText, type Kind } from "../lib/format";
import { useVirtualRows } from "./useVirtualRows";

const PADDING_PIXELS = 30;
const NARROWEST_PIXELS = 108;
const WIDEST_PIXELS = 340;
const SAMPLED_ROWS = 100;

export interface GridColumn extends Kind {
  label: string;
  /** Replaces the label. */
  heading?: ReactNode;
  sorted?: "ascending" | "descending";
  cell?: (row: Scalar[], text: string) => ReactNode;
}

interface Props {
  label: string;
  columns: GridColumn[];
  count: number;
  /** Undefined while the row is loading. */
  rowAt: (index: number) => Scalar[] | undefined;
  /** The widths come from these. */
  sample: Scalar[][];
  onRange?: (first: number, end: number) => void;
}

const ruler = document.createElement("canvas").getContext("2d");

/** Rows that come later may have wider digits, so each counts as a zero. */
function widthOf(column: GridColumn, values: (Scalar | undefined)[]): number {
  if (ruler) ruler.font = `13px ${getComputedStyle(document.body).fontFamily}`;
  const samples = column.type === "timestamp" ? ["2027-12-28T22:00:00Z"] : values;
  const texts = new Set([
    `${column.label} ↓↓`,
    ...samples.map((value) => valueText(value, column).slice(0, 80).replace(/\d/g, "0")),
  ]);
  const widest = Math.max(...[...texts].map((text) => ruler?.measureText(text).width ?? 0));
  return Math.round(Math.min(WIDEST_PIXELS, Math.max(NARROWEST_PIXELS, PADDING_PIXELS + 1.04 * widest)));
}

const Row = memo(function Row({ row, index, columns }: { row?: Scalar[]; index: number; columns: GridColumn[] }) {
  return (
    <tr aria-rowindex={index + 2} aria-busy={row ? undefined : true}>
      {columns.map((column, position) => {
        const text = valueText(row?.[position], column);
        return (
          <td
            key={position}
            className={isNumeric(column) ? "numeric" : undefined}
            title={text.length > 20 ? text : undefined}
          >
            {row ? (column.cell?.(row, text) ?? text) : <span className="bone" />}
          </td>
        );
      })}
    </tr>
  );
});

/** A table of any length, of which only the rows in sight exist. */
export function Grid({ label, columns, count, rowAt, sample, onRange }: Props) {
  const { first, end, above, below, scroller } = useVirtualRows(count);
  useEffect(() => onRange?.(first, end), [onRange, first, end]);
  const widths = useMemo(
    () =>
      columns.map((column, position) =>
        widthOf(
          column,
          sample.slice(0, SAMPLED_ROWS).map((row) => row[position]),
        ),
      ),
    [columns, sample],
  );
  return (
    <div className="grid" tabIndex={0} role="group" aria-label={label} {...scroller}>
      <table className="table" aria-rowcount={count + 1} style={{ width: widths.reduce((sum, it) => sum + it, 0) }}>
        <thead>
          <tr aria-rowindex={1}>
            {columns.map((column, position) => (
              <th
                key={position}
                className={isNumeric(column) ? "numeric" : undefined}
                aria-sort={column.sorted}
                style={{ width: widths[position] }}
              >
                {column.heading ?? column.label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          <tr aria-hidden style={{ height: above }} />
          {Array.from({ length: end - first }, (_, offset) => (
            <Row key={first + offset} index={first + offset} row={rowAt(first + offset)} columns={columns} />
          ))}
          <tr aria-hidden style={{ height: below }} />
        </tbody>
      </table>
    </div>
  );
}
