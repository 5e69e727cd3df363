import { memo, useMemo, useState, type ReactNode } from "react";
import { counted } from "../../lib/format";
import { Checkbox } from "../../ui/inputs";
import { Notice } from "../../ui/states";
import { aligned, folded, pieces, type Row } from "./differences";

const ROWS_AT_ONCE = 500;

function Side({ row, side }: { row: Row; side: "left" | "right" }) {
  const line = row[side];
  const [tone, sign] = !row.isChanged || !line ? ["", ""] : side === "left" ? ["bad", "−"] : ["good", "+"];
  return (
    <>
      <td className={`line-number ${tone}`}>
        {line?.number} <b>{sign}</b>
      </td>
      <td className={tone}>
        {pieces(row, side).map(({ text, differs }, index) => (differs ? <mark key={index}>{text}</mark> : text))}
      </td>
    </>
  );
}

const Rows = memo(function Rows({ rows, count }: { rows: (Row | number)[]; count: number }) {
  return rows.slice(0, count).map((row, index) => (
    <tr key={index}>
      {typeof row === "number" ? (
        <td colSpan={4} className="fold">
          {counted(row, "line is", "lines are")} the same
        </td>
      ) : (
        <>
          <Side row={row} side="left" />
          <Side row={row} side="right" />
        </>
      )}
    </tr>
  ));
});

interface Props {
  left: string;
  right: string;
  /** Their bytes are the same. */
  isSame: boolean;
  /** Both as they are, for when there is nothing to align. */
  apart: ReactNode;
}

export function Comparison({ left, right, isSame, apart }: Props) {
  const [showsAll, setShowsAll] = useState(false);
  const [count, setCount] = useState(ROWS_AT_ONCE);
  const all = useMemo(() => aligned(left, right), [left, right]);
  const rows = useMemo(() => all && (showsAll ? all : folded(all)), [all, showsAll]);
  const changed = all?.filter((row) => row.isChanged).length;
  if (!rows || !changed) {
    return (
      <>
        <Notice tone="info">
          {!rows
            ? "These differ too much to be aligned."
            : isSame
              ? "These are the same, byte for byte."
              : "What is shown is the same, but the bytes differ: in spacing, in encoding, or past the end of what is shown."}
        </Notice>
        {apart}
      </>
    );
  }
  return (
    <>
      <div className="row apart">
        <strong>{counted(changed, "line differs", "lines differ")}</strong>
        <Checkbox label="Show all lines" checked={showsAll} set={setShowsAll} />
      </div>
      <div className="comparison mono long-text" tabIndex={0} role="group" aria-label="Differences">
        <table>
          <colgroup>
            <col className="line-number" />
            <col />
            <col className="line-number" />
            <col />
          </colgroup>
          <tbody>
            <Rows rows={rows} count={count} />
          </tbody>
        </table>
      </div>
      {rows.length > count && (
        <button className="button" onClick={() => setCount(4 * count)}>
          Show more of {counted(rows.length, "line")}
        </button>
      )}
    </>
  );
}
