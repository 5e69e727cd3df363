import { Check } from "lucide-react";
import { Fragment, useState, type KeyboardEvent, type ReactNode } from "react";
import { number } from "../lib/format";

const SEARCHED_FROM = 10;
const MOST_SHOWN = 200;

export interface Choice {
  label: string;
  group?: string;
  hint?: ReactNode;
  /** Makes it a box to tick, which leaves the menu open. */
  checked?: boolean;
  pick: () => void;
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  stops.at((stops.indexOf(event.target as HTMLElement) + step) % stops.length)?.focus();
}

/** Choices for a popover, with a box to narrow them if there are many. */
export function Menu({ choices, close }: { choices: Choice[]; close?: () => void }) {
  const [text, setText] = useState("");
  const matching = choices.filter((choice) => choice.label.toLowerCase().includes(text.trim().toLowerCase()));
  function choose(choice: Choice | undefined) {
    if (choice && choice.checked === undefined) close?.();
    choice?.pick();
  }
  return (
    <div className="menu" onKeyDown={moveFocus}>
      {choices.length >= SEARCHED_FROM && (
        <input
          autoFocus
          aria-label="Narrow the list"
          placeholder="Type to narrow…"
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            choose(matching[0]);
          }}
        />
      )}
      <div className="choices">
        {matching.slice(0, MOST_SHOWN).map((choice, index) => (
          <Fragment key={index}>
            {choice.group && choice.group !== matching[index - 1]?.group && <div className="group">{choice.group}</div>}
            <button
              type="button"
              role={choice.checked === undefined ? undefined : "checkbox"}
              aria-checked={choice.checked}
              onClick={() => choose(choice)}
            >
              {choice.checked !== undefined && <span className="tick">{choice.checked && <Check />}</span>}
              <span className="clipped">{choice.label}</span>
              {choice.hint && <span className="hint">{choice.hint}</span>}
            </button>
          </Fragment>
        ))}
        {matching.length === 0 && <div className="group">Nothing to choose</div>}
        {matching.length > MOST_SHOWN && (
          <div className="group">{number(matching.length - MOST_SHOWN)} more: type to narrow</div>
        )}
      </div>
    </div>
  );
}

export const toggled = <T,>(list: T[], member: T): T[] =>
  list.includes(member) ? list.filter((other) => other !== member) : [...list, member];
