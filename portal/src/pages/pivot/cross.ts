// Turns a pivot's rows into a cross table.

import type { Field } from "../../analysis/catalog";
import { memberText } from "../../analysis/scope";
import type { Members, Pivoted, Scalar } from "../../api/types";

/** A row or a column of the table. */
export interface Line {
  key: string;
  /** One for each level that it does not total. */
  members: Scalar[];
  texts: string[];
  isTotal: boolean;
}

export interface Axis {
  levels: Field[];
  lines: Line[];
}

export interface Cross {
  down: Axis;
  across: Axis;
  measures: Field[];
  /** The measures' values, if any instance is in that cell. */
  at: (row: Line, column: Line) => Scalar[] | undefined;
}

/** The reply must have subtotals. */
export function toCross(reply: Pivoted): Cross {
  const firstMeasure = reply.columns.length - 1 - reply.measures.length;
  const split = firstMeasure - reply.across;
  function lineOf(row: Scalar[], from: number, to: number): Line {
    const totalled = Number(row.at(-1));
    const members = row.slice(from, to).filter((_, level) => ((totalled >> (from + level)) & 1) === 0);
    const texts = members.map((member, level) =>
      memberText(reply.columns[from + level]?.name ?? "", member, reply.columns[from + level]?.type),
    );
    return { key: JSON.stringify(members), members, texts, isTotal: members.length < to - from };
  }
  const [rows, cells] = [new Map<string, Line>(), new Map<string, Scalar[]>()];
  for (const row of reply.rows) {
    const line = lineOf(row, 0, split);
    rows.set(line.key, line);
    cells.set(line.key + lineOf(row, split, firstMeasure).key, row.slice(firstMeasure, -1));
  }
  const columns = reply.across_order.map((index) => lineOf(reply.rows[index] ?? [], split, firstMeasure));
  return {
    down: { levels: reply.columns.slice(0, split), lines: [...rows.values()] },
    across: { levels: reply.columns.slice(split, firstMeasure), lines: columns },
    measures: reply.measures.map(({ name, unit }, index) => ({
      name,
      unit,
      type: reply.columns[firstMeasure + index]?.type ?? "float",
      isMeasure: true,
    })),
    at: (row, column) => cells.get(row.key + column.key),
  };
}

export const membersOf = ({ levels }: Axis, members: Scalar[]): Members =>
  Object.fromEntries(members.map((member, level) => [levels[level]?.name ?? "", member]));

export const cellOf = ({ down, across }: Cross, row: Line, column: Line): Members => ({
  ...membersOf(down, row.members),
  ...membersOf(across, column.members),
});
