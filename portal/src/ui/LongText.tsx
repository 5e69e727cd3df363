import { useState } from "react";
import { counted } from "../lib/format";

/** A browser takes seconds to lay out megabytes. */
const FIRST_CHARACTERS = 100_000;

export function LongText({ label, text }: { label: string; text: string }) {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > FIRST_CHARACTERS;
  return (
    <>
      <pre className="long-text" tabIndex={0} role="group" aria-label={label}>
        {isCut ? text.slice(0, FIRST_CHARACTERS) : text}
      </pre>
      {isCut && (
        <button className="button" onClick={() => setWhole(true)}>
          Show {counted(text.length - FIRST_CHARACTERS, "more character")}
        </button>
      )}
    </>
  );
}
