import { Plus, X } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { localTime } from "../lib/format";

type Controlled<Tag extends "input" | "select"> = Omit<ComponentProps<Tag>, "value" | "onChange"> & {
  value: string;
  set: (value: string) => void;
};

export function Field({ label, hint, children }: { label: string; hint?: string; children: ReactNode }) {
  return (
    <div className="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function Input({ set, ...rest }: Controlled<"input">) {
  return <input autoComplete="off" {...rest} onChange={(event) => set(event.target.value)} />;
}

/** A value, or a value with its label. */
export type Option = string | readonly [string, string];

/** A value that is not among the options is still shown, so that the form never says other than what holds. */
export function Select({ options, set, ...rest }: Controlled<"select"> & { options: readonly Option[] }) {
  const pairs = options.map((option) => (typeof option === "string" ? ([option, option] as const) : option));
  const isListed = pairs.some(([value]) => value === rest.value);
  return (
    <select {...rest} onChange={(event) => set(event.target.value)}>
      {!isListed && <option value={rest.value}>{rest.value || "Choose…"}</option>}
      {pairs.map(([value, label], index) => (
        <option key={index} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Checkbox({ label, checked, set }: { label: string; checked: boolean; set: (on: boolean) => void }) {
  return (
    <label className="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => set(event.target.checked)} />
      {label}
    </label>
  );
}

export function RemoveButton({ what, remove }: { what: string; remove: () => void }) {
  return (
    <button type="button" className="icon-button" aria-label={`Remove ${what}`} title="Remove" onClick={remove}>
      <X />
    </button>
  );
}

export function AddButton({ add, children }: { add: () => void; children: string }) {
  return (
    <button type="button" className="button subtle" aria-label={`Add ${children.toLowerCase()}`} onClick={add}>
      <Plus /> {children}
    </button>
  );
}

/** A time in the viewer's zone, as the API takes it. Empty for none. */
export function TimeInput({ value, set }: { value: string; set: (value: string) => void }) {
  const isTime = (text: string) => !Number.isNaN(Date.parse(text));
  return (
    <Input
      type="datetime-local"
      step={1}
      max="9999-12-31T23:59"
      value={isTime(value) ? localTime(value) : ""}
      set={(it) => set(isTime(it) ? new Date(it).toISOString() : "")}
    />
  );
}

/** A length of time, written as the API takes it: `3 days`. */
export function SpanInput({ value, set }: { value: string; set: (value: string) => void }) {
  const [count = "", unit = "days"] = value.split(" ");
  return (
    <span className="row unbroken">
      <Input
        aria-label="How many"
        className="short"
        type="number"
        min={0}
        required
        value={count}
        set={(it) => set(`${it} ${unit}`)}
      />
      <Select
        aria-label="Unit"
        options={["minutes", "hours", "days", "weeks", "months"]}
        value={unit}
        set={(it) => set(`${count} ${it}`)}
      />
    </span>
  );
}
