// Chooses what a chart shows of a cross table.

import { labelOf, labelWithUnit, type Field } from "../../analysis/catalog";
import { memberText } from "../../analysis/scope";
import type { Members, Scalar } from "../../api/types";
import { listed, number } from "../../lib/format";
import { MOST_PERIODS, periodsBetween, timeLevelOf } from "../../lib/periods";
import { cellOf, type Axis, type Cross, type Line } from "./cross";

const MOST_CATEGORIES = 50;
const MOST_SERIES = 10;

export interface Plot {
  title: string;
  measure: Field;
  categories: string[];
  /** Its categories are periods, so that some can go without a label. */
  isTimeline: boolean;
  series: { name: string; points: { value: Scalar; cell: Members }[] }[];
  /** What it leaves out. */
  notes: string[];
}

const leaves = ({ lines }: Axis) => lines.filter((line) => !line.isTotal);
const nameOf = (line: Line) => line.texts.join(" · ") || "Total";

function largest(lines: Line[], most: number, size: (line: Line) => number): Line[] {
  if (lines.length <= most) return lines;
  const kept = lines.map((line) => ({ line, size: Math.abs(size(line)) || 0 })).sort((a, b) => b.size - a.size);
  return kept.slice(0, most).map(({ line }) => line);
}

/** With the periods that have no instances, and without the empty member, which has no place in time. */
function timeline({ levels: [level], lines }: Axis, period: string): Line[] {
  const dated = lines.filter((line) => typeof line.members[0] === "string");
  const [first, last] = [dated[0], dated.at(-1)].map((line) => String(line?.members[0]));
  const lineOf = (member: string) => ({
    key: JSON.stringify([member]),
    members: [member],
    texts: [memberText(level?.name ?? "", member)],
    isTotal: false,
  });
  return periodsBetween(period, first ?? "", last ?? "")?.map(lineOf) ?? dated.slice(-MOST_PERIODS);
}

export function toPlot(original: Cross, measureName?: string): Plot | undefined {
  const isTurned = original.down.levels.length === 0;
  const cross: Cross = isTurned
    ? { ...original, down: original.across, across: original.down, at: (row, column) => original.at(column, row) }
    : original;
  const { down, across, measures } = cross;
  const plottable = measures.filter(({ type }) => type !== "timestamp");
  const measure = plottable.find(({ name }) => name === measureName) ?? plottable[0];
  const [totalRow, totalColumn] = [down.lines.at(-1), across.lines.at(-1)];
  if (!measure || !totalRow || !totalColumn || down.levels.length === 0) return undefined;
  const valueAt = (row: Line, column: Line, of = measure) => cross.at(row, column)?.[measures.indexOf(of)] ?? null;

  const periods = down.levels.map(({ name }) => timeLevelOf(name));
  const rows =
    periods.length === 1 && periods[0]
      ? timeline(down, periods[0])
      : periods.every(Boolean)
        ? leaves(down).slice(-MOST_PERIODS)
        : largest(leaves(down), MOST_CATEGORIES, (row) => Number(valueAt(row, totalColumn)));
  const columns = largest(leaves(across), MOST_SERIES, (column) => Number(valueAt(totalRow, column)));
  const seriesOf = (name: string, column: Line, of: Field) => ({
    name,
    points: rows.map((row) => ({ value: valueAt(row, column, of), cell: cellOf(cross, row, column) })),
  });
  // Measures share an axis only if they share a unit.
  const together =
    across.levels.length === 0 && measure.unit ? plottable.filter(({ unit }) => unit === measure.unit) : [measure];
  const shownKeys = new Set(rows.map((row) => row.key));
  const hiddenRows = leaves(down).filter((row) => !shownKeys.has(row.key));
  const hiddenColumns = leaves(across).length - columns.length;
  const onlyEmpty = hiddenRows.length === 1 && hiddenRows[0]?.members[0] === null;
  return {
    title: `${together.map(labelWithUnit).join(", ")} by ${listed([...down.levels, ...across.levels].map(({ name }) => labelOf(name)))}`,
    measure,
    categories: rows.map(nameOf),
    isTimeline: periods.every(Boolean),
    series:
      across.levels.length > 0
        ? columns.map((column) => seriesOf(nameOf(column), column, measure))
        : together.map((of) => seriesOf(labelWithUnit(of), totalColumn, of)),
    notes: [
      hiddenRows.length > 0 &&
        (onlyEmpty
          ? "The chart leaves out the empty member."
          : `The chart leaves out ${number(hiddenRows.length)} ${periods.every(Boolean) ? "earlier periods" : "smaller members"}.`),
      hiddenColumns > 0 && `The chart leaves out ${number(hiddenColumns)} smaller series.`,
    ].filter((note) => note !== false),
  };
}
