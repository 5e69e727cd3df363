// Two texts as rows that stand side by side.

import { diffLines, diffWordsWithSpace } from "diff";

const CONTEXT_LINES = 3;
/** Long texts with little in common take the longest, and gain nothing from being aligned. */
const PATIENCE_MS = 1000;
const MOST_WORD_EDITS = 40;
const LONGEST_MARKED_LINE = 2000;

export interface Line {
  number: number;
  text: string;
}

export interface Row {
  left?: Line;
  right?: Line;
  isChanged: boolean;
}

const linesOf = (text: string) => text.replace(/\n$/, "").split("\n");

/** Nothing if aligning them takes too long. */
export function aligned(left: string, right: string): Row[] | undefined {
  const changes = diffLines(left, right, { timeout: PATIENCE_MS, ignoreNewlineAtEof: true });
  if (!changes) return undefined;
  const rows: Row[] = [];
  let [leftNumber, rightNumber] = [0, 0];
  /** The first row that has a removed line, and no added one beside it yet. */
  let unpaired = 0;
  for (const { value, added, removed } of changes) {
    for (const text of linesOf(value)) {
      const sides = {
        ...(!added && { left: { number: ++leftNumber, text } }),
        ...(!removed && { right: { number: ++rightNumber, text } }),
      };
      if (added) rows[unpaired] = { ...rows[unpaired++], ...sides, isChanged: true };
      else rows.push({ ...sides, isChanged: removed });
      if (!added && !removed) unpaired = rows.length;
    }
  }
  return rows;
}

/** Unchanged rows that are far from any change give way to their count. */
export function folded(rows: Row[]): (Row | number)[] {
  const shown: (Row | number)[] = [];
  rows.forEach((row, index) => {
    const isNear = rows.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1).some((it) => it.isChanged);
    const last = shown.at(-1);
    if (!isNear && typeof last === "number") shown[shown.length - 1] = last + 1;
    else shown.push(isNear ? row : 1);
  });
  return shown;
}

/** One side of a row, in pieces that the other side has or lacks. */
export function pieces(row: Row, side: "left" | "right"): { text: string; differs: boolean }[] {
  const { left, right, isChanged } = row;
  const isShort = left && right && left.text.length + right.text.length <= LONGEST_MARKED_LINE;
  const words = isChanged && isShort && diffWordsWithSpace(left.text, right.text, { maxEditLength: MOST_WORD_EDITS });
  if (!words) return [{ text: row[side]?.text ?? "", differs: false }];
  return words
    .filter((word) => !(side === "left" ? word.added : word.removed))
    .map((word) => ({ text: word.value, differs: word.added || word.removed }));
}
