import { ArrowDown, ArrowUp } from "lucide-react";
import { useState, type ReactNode } from "react";
import { labelOf, labelWithUnit, type Field } from "../../analysis/catalog";
import type { Members, Scalar } from "../../api/types";
import { number, valueText } from "../../lib/format";
import { Link } from "../../ui/Link";
import { cellOf, type Cross, type Line } from "./cross";
import "./pivot.css";

const CELLS_AT_ONCE = 4000;
const MOST_COLUMNS = 120;

export type AxisName = "down" | "across";

/** By one measure in one column. */
export interface Order {
  column: string;
  measure: string;
  descending: boolean;
}

/** Where a figure leads, if anywhere. */
export type FigureLink = (cell: Members, measure: Field, value?: Scalar) => string | undefined;

interface Props {
  cross: Cross;
  cellLink?: FigureLink;
  /** Replaces the text of the member at `depth` of a line. */
  member?: (axis: AxisName, line: Line, depth: number) => ReactNode;
  order?: Order;
  orderLink?: (order?: Order) => string;
}

const prefix = (line: Line | undefined, depth: number) => JSON.stringify(line?.members.slice(0, depth + 1));

/** Each level is ordered within the one above, and totals stay below their members. */
function ordered(cross: Cross, order?: Order): Line[] {
  const { lines } = cross.down;
  const column = cross.across.lines.find((line) => line.key === order?.column);
  const measure = cross.measures.findIndex(({ name }) => name === order?.measure);
  if (!order || !column || measure < 0) return lines;
  const ranks = new Map(
    lines.map((line, position) => {
      const value = cross.at(line, column)?.[measure] ?? null;
      const size = typeof value === "string" ? Date.parse(value) : Number(value);
      return [line.key, { rank: value === null ? Number.MAX_VALUE : order.descending ? -size : size, position }];
    }),
  );
  const paths = new Map(lines.map((line) => [line, line.members.map((_, depth) => ranks.get(prefix(line, depth)))]));
  return lines.toSorted((a, b) => {
    const [left = [], right = []] = [paths.get(a), paths.get(b)];
    const depth = left.findIndex((own, depth) => own !== right[depth]);
    const [x, y] = [left[depth], right[depth]];
    return x && y ? x.rank - y.rank || x.position - y.position : right.length - left.length;
  });
}

function Head({ cross, columns, member, order, orderLink }: Props & { columns: Line[] }) {
  const { down, across, measures } = cross;
  const corner = Math.max(1, down.levels.length);
  function measureHeading(column: Line, measure: (typeof measures)[number]) {
    const own = order?.column === column.key && order.measure === measure.name ? order : undefined;
    const next = own && !own.descending ? undefined : { column: column.key, measure: measure.name, descending: !own };
    return (
      <th
        key={column.key + measure.name}
        className="numeric"
        aria-sort={own && (own.descending ? "descending" : "ascending")}
      >
        {orderLink ? (
          <Link className="sorter" to={orderLink(next)}>
            {labelWithUnit(measure)}
            {own && (own.descending ? <ArrowDown /> : <ArrowUp />)}
          </Link>
        ) : (
          labelWithUnit(measure)
        )}
      </th>
    );
  }
  return (
    <thead>
      {across.levels.map((level, depth) => (
        <tr key={level.name} className="members">
          <th colSpan={corner} scope="row">
            {labelOf(level.name)}
          </th>
          {[...Map.groupBy(columns, (column) => prefix(column, depth))].map(([key, [column, ...others]]) =>
            column && column.members.length >= depth ? (
              <th
                key={key}
                colSpan={(others.length + 1) * measures.length}
                className={measures.length > 1 || others.length > 0 ? "spanning" : "numeric"}
              >
                {depth < column.members.length ? (member?.("across", column, depth) ?? column.texts[depth]) : "Total"}
              </th>
            ) : (
              <td key={key} colSpan={measures.length} />
            ),
          )}
        </tr>
      ))}
      <tr>
        {down.levels.map(({ name }) => (
          <th key={name}>{labelOf(name)}</th>
        ))}
        {down.levels.length === 0 && <td />}
        {columns.flatMap((column) => measures.map((measure) => measureHeading(column, measure)))}
      </tr>
    </thead>
  );
}

export function PivotTable(props: Props) {
  const { cross, cellLink, member, order } = props;
  const { down, across, measures } = cross;
  const [pages, setPages] = useState(1);
  const fitting = Math.max(2, Math.floor(MOST_COLUMNS / measures.length));
  const columns = across.lines.filter((_, index) => index < fitting - 1 || index === across.lines.length - 1);
  const rowsAtOnce = Math.min(200, Math.ceil(CELLS_AT_ONCE / (columns.length * measures.length)));
  const all = ordered(cross, order);
  // The grand total is always in sight.
  const rows = all.filter((_, index) => index < pages * rowsAtOnce || index === all.length - 1);

  function headings(row: Line, above?: Line) {
    const own = row.texts.map((text, depth) =>
      prefix(row, depth) === prefix(above, depth) ? (
        <td key={depth} />
      ) : (
        <th key={depth} scope="row">
          {member?.("down", row, depth) ?? text}
        </th>
      ),
    );
    const totalled = Math.max(1, down.levels.length) - own.length;
    return [
      ...own,
      totalled > 0 && (
        <th key="total" scope="row" colSpan={totalled}>
          Total
        </th>
      ),
    ];
  }
  function cells(row: Line, column: Line) {
    const values = cross.at(row, column);
    const cell = cellOf(cross, row, column);
    return measures.map((measure, index) => {
      const link = values && cellLink?.(cell, measure, values[index]);
      const text = values && (valueText(values[index], measure) || "–");
      return (
        <td key={column.key + index} className={`numeric ${column.isTotal ? "total" : ""}`}>
          {link ? (
            <Link className="plain" to={link}>
              {text}
            </Link>
          ) : (
            text
          )}
        </td>
      );
    });
  }
  return (
    <>
      <div className="scroller pivot" tabIndex={0} role="group" aria-label="Pivot table">
        <table className="table">
          <Head {...props} columns={columns} />
          <tbody>
            {rows.map((row, index) => (
              <tr key={row.key} className={row.isTotal ? "total" : undefined}>
                {headings(row, rows[index - 1])}
                {columns.flatMap((column) => cells(row, column))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length < all.length && (
        <div className="row quiet">
          {number(rows.length)} of {number(all.length)} rows. Totals count them all.
          <button className="button" onClick={() => setPages(pages + 1)}>
            Show more
          </button>
        </div>
      )}
      {columns.length < across.lines.length && (
        <p className="quiet">
          {number(columns.length)} of {number(across.lines.length)} columns. Totals count them all. Move the dimension
          to the rows to see the rest.
        </p>
      )}
    </>
  );
}
