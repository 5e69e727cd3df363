import { useQuery } from "@tanstack/react-query";
import { Search } from "lucide-react";
import { useEffect, useId, useRef, useState, type KeyboardEvent } from "react";
import { useMay } from "../../api/me";
import { once } from "../../api/queries";
import type { Found, Hit } from "../../api/types";
import { useEdited, useSettled } from "../../lib/hooks";
import { instanceLink } from "../../lib/links";
import { navigate, withQuery } from "../../lib/router";
import { StateBadge, StatusBadge } from "../../ui/bits";
import "./find.css";

const SUGGESTIONS = 6;
const TYPING_MS = 200;
const FEWEST_CHARACTERS = 3;

/** A reader of views may not open a flow, and gets a service instance as any other instance. */
export function useHitLink(): (hit: Hit) => string {
  const { readAll } = useMay();
  return ({ activity, id, first_at: at }) =>
    readAll ? instanceLink(activity, id, at) : withQuery("/instance", { activity, id, at });
}

/** A service instance that failed has ended too, and must not look fine. */
export function HitBadge({ hit }: { hit: Hit }) {
  return typeof hit.error === "string" ? <StateBadge state="failed" /> : <StatusBadge status={hit.status} />;
}

const matchText = ({ matched, value }: Hit): string =>
  matched === "id" ? "" : `${matched === "token" ? "also known as" : matched} ${value}`;

function useShortcut(on: boolean) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    function focus(event: globalThis.KeyboardEvent) {
      const isTyping =
        event.target instanceof Element &&
        event.target.matches("input, textarea, select") &&
        (event.target !== input.current || input.current?.value !== "");
      if (!((event.key === "/" && !isTyping) || (event.key === "k" && (event.ctrlKey || event.metaKey)))) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    }
    if (on) addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, [on]);
  return input;
}

interface Props {
  /** It is the page's main control. */
  large?: boolean;
  hasShortcut?: boolean;
  initial?: string;
}

export function FindBox({ large = false, hasShortcut = true, initial = "" }: Props) {
  const [id, input, hitLink] = [useId(), useShortcut(hasShortcut), useHitLink()];
  const [text, setText] = useEdited(initial);
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const settled = useSettled(text.trim(), TYPING_MS);
  const asks = isOpen && settled.length >= FEWEST_CHARACTERS;
  const found = useQuery({ ...once<Found>(withQuery("/find", { q: settled, limit: SUGGESTIONS })), enabled: asks });
  const hits = (asks && settled === text.trim() && found.data?.hits) || [];

  function go(to: string) {
    setOpen(false);
    setActive(-1);
    if (!large) setText("");
    navigate(to);
  }
  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") setOpen(false);
    if (!step) return;
    event.preventDefault();
    setActive(Math.max(-1, Math.min(hits.length - 1, active + step)));
  }
  return (
    <form
      className={`find-box ${large ? "large" : ""}`}
      role="search"
      aria-label={large ? "Find" : "Quick find"}
      onSubmit={(event) => {
        event.preventDefault();
        if (hits[active]) go(hitLink(hits[active]));
        else if (text.trim()) go(withQuery("/find", { q: text.trim() }));
      }}
    >
      <Search />
      <input
        ref={input}
        role="combobox"
        aria-label={large ? "Find by any ID or value" : "Quick find"}
        aria-expanded={hits.length > 0}
        aria-controls={id}
        aria-activedescendant={hits[active] && `${id}-${active}`}
        placeholder={large ? "Order number, tracking number, customer, anything" : "Find…"}
        autoComplete="off"
        spellCheck={false}
        enterKeyHint="search"
        autoFocus={large && !initial}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setOpen(true);
          setActive(-1);
        }}
        onKeyDown={onKeyDown}
        onBlur={() => setOpen(false)}
      />
      {large ? <button className="button primary">Find</button> : <kbd aria-hidden>/</kbd>}
      <ul
        id={id}
        role="listbox"
        aria-label="Matches"
        className="suggestions"
        hidden={hits.length === 0}
        onMouseDown={(event) => event.preventDefault()}
      >
        {hits.map((hit, index) => (
          <li
            key={index}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === active}
            onClick={() => go(hitLink(hit))}
          >
            <span className="clipped">
              {hit.activity} <strong>{hit.id}</strong> <span className="quiet">{matchText(hit)}</span>
            </span>
            <HitBadge hit={hit} />
          </li>
        ))}
      </ul>
    </form>
  );
}
