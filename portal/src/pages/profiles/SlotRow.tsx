import { Crosshair, Plus, SlidersHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { Field, Input, RemoveButton, Select, type Option } from "../../ui/inputs";
import { Popover } from "../../ui/Popover";
import type { Editing } from "../designer/fields";
import {
  BLANK,
  isBlank,
  isSource,
  kindOf,
  piecesOf,
  SOURCE_KINDS,
  valueOf,
  type Part,
  type Pieces,
  type Profile,
  type Reading,
} from "./profile";
import type { Slot, Target } from "./slots";

const FIELDS = ["message", "instance", "service", "kind", "type", "stage", "error", "trace", "at", "ended_at"];

export interface Mapping {
  target: Target;
  setTarget: (target: Target) => void;
  setProfile: (profile: Profile) => void;
}

function PartInput({ label, takesText, value: part, set }: Editing<Part> & { label: string; takesText: boolean }) {
  const kind = kindOf(part) ?? "";
  const content = isSource(part) ? (part[kind] ?? "") : part;
  const text = typeof content === "string" ? content : JSON.stringify(content);
  if (kind === "join") return <code className="content">{text}</code>;
  const others = isSource(part) ? Object.fromEntries(Object.entries(part).filter(([key]) => key !== kind)) : {};
  const write = (kind: string, text: string) => set(kind ? { [kind]: text, ...others } : text || BLANK);
  const kinds: Option[] = [...(takesText ? [["", "Text"] as const] : []), ...Object.entries(SOURCE_KINDS)];
  return (
    <>
      <Select
        aria-label={`Source of ${label}`}
        options={kinds}
        value={kind}
        set={(it) => write(it, it === "field" ? "message" : text)}
      />
      {kind === "field" ? (
        <Select className="content" aria-label={label} options={FIELDS} value={text} set={(it) => write(kind, it)} />
      ) : (
        <Input
          className="content mono"
          aria-label={label}
          title={text}
          spellCheck={false}
          readOnly={!kind && !takesText}
          value={text}
          set={(it) => write(kind, it)}
        />
      )}
    </>
  );
}

function ReadingButton({ label, value: reading, set }: Editing<Reading> & { label: string }) {
  const { format, places } = reading;
  return (
    <Popover
      className={`icon-button ${isBlank(reading) ? "" : "in-use"}`}
      aria-label={`How to read ${label}`}
      title="How to read it"
      face={<SlidersHorizontal />}
    >
      {(close) => (
        <form className="stack" onSubmit={(event) => (event.preventDefault(), close())}>
          <Field label="Format of a time" hint="Such as %Y%m%d. ISO 8601 needs none.">
            <Input
              className="mono"
              value={typeof format === "string" ? format : ""}
              set={(it) => set({ ...reading, format: it || undefined })}
            />
          </Field>
          <Field label="Implied decimal places" hint="With 2, 1250 is read as 12.50.">
            <Input
              type="number"
              min={0}
              value={typeof places === "number" ? String(places) : ""}
              set={(it) => set({ ...reading, places: it ? Number(it) : undefined })}
            />
          </Field>
          <button className="button">Done</button>
        </form>
      )}
    </Popover>
  );
}

interface Props extends Mapping {
  slot: Slot;
  /** Takes the row away. Without it, the row is only emptied. */
  remove?: () => void;
  children?: ReactNode;
}

/** A value and its parts. Choosing the row or one of its parts makes that the target of a click in the sample. */
export function SlotRow({ slot, target, setTarget, setProfile, remove, children }: Props) {
  const { key, label, isSingle } = slot;
  const pieces = piecesOf(slot.value);
  const { parts, reading } = pieces;
  const isJoined = parts.length > 1;
  const isTarget = target.slot === key;
  const edit = (changes: Partial<Pieces>) => setProfile(slot.with(valueOf({ ...pieces, ...changes })));
  function join() {
    edit({ parts: [...parts, BLANK] });
    setTarget({ slot: key, part: parts.length });
  }
  function removePart(index: number) {
    if (!isJoined && remove) return remove();
    edit(isJoined ? { parts: parts.toSpliced(index, 1) } : { parts: [BLANK], reading: {} });
    setTarget({ slot: key });
  }
  return (
    <div className={`slot ${isTarget ? "chosen" : ""}`} role="group" aria-label={label}>
      <button
        type="button"
        className="aim"
        aria-pressed={isTarget}
        title="A click in the sample sets this"
        onClick={() => setTarget({ slot: key })}
      >
        <Crosshair />
        <span className="clipped">{label}</span>
      </button>
      <div className="stack">
        {parts.map((part, index) => {
          const name = isJoined ? `${label}, part ${index + 1}` : label;
          return (
            <div
              key={index}
              className={`row unbroken ${isTarget && isJoined && target.part === index ? "chosen" : ""}`}
            >
              <div
                className="row unbroken content"
                onFocus={() => setTarget({ slot: key, part: isJoined ? index : undefined })}
              >
                <PartInput
                  label={name}
                  takesText={!isSingle}
                  value={part}
                  set={(it) => edit({ parts: parts.with(index, it) })}
                />
              </div>
              <span className="tools">
                {index === parts.length - 1 && !isSingle && !(isBlank(part) && !isJoined) && (
                  <>
                    <button
                      type="button"
                      className="icon-button"
                      aria-label={`Join more to ${label}`}
                      title="Join another part"
                      onClick={join}
                    >
                      <Plus />
                    </button>
                    <ReadingButton label={label} value={reading} set={(it) => edit({ reading: it })} />
                  </>
                )}
                {(remove || isJoined || !isBlank(slot.value ?? BLANK)) && (
                  <RemoveButton what={name} remove={() => removePart(index)} />
                )}
              </span>
            </div>
          );
        })}
        {children}
      </div>
    </div>
  );
}
