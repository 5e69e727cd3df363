import { ChevronDown } from "lucide-react";
import type { ReactNode } from "react";
import { AddButton, Input, RemoveButton, Select } from "../../ui/inputs";
import { Menu, toggled } from "../../ui/Menu";
import { Popover } from "../../ui/Popover";
import type { Part } from "./viewDraft";

export interface Editing<T> {
  value: T;
  set: (value: T) => void;
}

const ZONES = ["UTC", ...Intl.supportedValuesOf("timeZone").filter((zone) => zone !== "UTC")];

export function ZoneSelect({ none, ...editing }: Editing<string> & { none?: string }) {
  return <Select options={[...(none ? [["none", none] as const] : []), ...ZONES]} {...editing} />;
}

/** Several of the options, in the order in which they are ticked. */
export function Several({
  label,
  options,
  none = "Choose…",
  value,
  set,
}: Editing<string[]> & { label: string; options: string[]; none?: string }) {
  const choices = [...new Set([...options, ...value])].map((name) => ({
    label: name,
    checked: value.includes(name),
    pick: () => set(toggled(value, name)),
  }));
  const shown = value.join(", ") || none;
  return (
    <Popover
      className="button several"
      aria-label={`${label}: ${shown}`}
      face={
        <>
          <span className="clipped">{shown}</span>
          <ChevronDown />
        </>
      }
    >
      {() => <Menu choices={choices} />}
    </Popover>
  );
}

interface PartsProps<T> extends Editing<Part<T>[]> {
  title: string;
  /** One of them. */
  what: string;
  about: string;
  /** Each button's label, and what it adds. */
  additions: [string, T][];
  children: (editing: Editing<T>) => ReactNode;
}

/** A list of named parts. */
export function Parts<T>({ title, what, about, additions, value: parts, set, children }: PartsProps<T>) {
  if (parts.length + additions.length === 0) return null;
  return (
    <section className="parts" aria-label={title}>
      <h3>{title}</h3>
      <p className="quiet small">{about}</p>
      {parts.map((part, index) => (
        <div key={index} className="part">
          <Input
            aria-label={`Name of the ${what}`}
            placeholder="Name"
            autoFocus={!part.name}
            value={part.name}
            set={(name) => set(parts.with(index, { ...part, name }))}
          />
          <div className="row">
            {children({ value: part.value, set: (value) => set(parts.with(index, { ...part, value })) })}
          </div>
          <RemoveButton what={part.name || `this ${what}`} remove={() => set(parts.toSpliced(index, 1))} />
        </div>
      ))}
      <div className="row additions">
        {additions.map(([label, value]) => (
          <AddButton key={label} add={() => set([...parts, { name: "", value }])}>
            {label}
          </AddButton>
        ))}
      </div>
    </section>
  );
}
