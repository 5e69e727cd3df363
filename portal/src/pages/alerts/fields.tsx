// The inputs that the forms of a rule share.

import { useId, type ComponentProps, type ReactNode } from "react";
import type { AlertRule } from "../../api/alerts";
import { useMay } from "../../api/me";
import { Checkbox, Input, Select, SpanInput } from "../../ui/inputs";
import { useDocument } from "../designer/document";
import type { Editing } from "../designer/fields";

export interface RuleProps {
  rule: AlertRule;
  edit: (change: AlertRule) => void;
}

type Optional<T> = { value?: T | null; set: (value: T | undefined) => void };

/** One line of a form, which reads as a sentence. */
export function Line({ label, children }: { label: string; children: ReactNode }) {
  const id = useId();
  return (
    <div className="line" role="group" aria-labelledby={id}>
      <span id={id}>{label}</span>
      <div className="row">{children}</div>
    </div>
  );
}

export function NumberInput({ value, set, ...rest }: Editing<number | null> & Omit<ComponentProps<"input">, "value">) {
  return (
    <Input
      type="number"
      required
      {...rest}
      value={String(value ?? "")}
      set={(it) => set(it === "" ? null : Number(it))}
    />
  );
}

/** A length of time that has a default. */
export function OptionalSpan({ label, start, value, set }: Optional<string> & { label: string; start: string }) {
  return (
    <div className="row" role="group" aria-label={label}>
      <Checkbox label={label} checked={!!value} set={(on) => set(on ? start : undefined)} />
      {value && <SpanInput value={value} set={set} />}
    </div>
  );
}

function ListedCalendars({ none, value, set }: Optional<string> & { none: string }) {
  const names = Object.keys(useDocument().data?.document.calendars ?? {});
  const options = [["", none] as const, ...names.map((it) => [it, `The calendar ${it}`] as const)];
  return <Select aria-label="Calendar" options={options} value={value ?? ""} set={(it) => set(it || undefined)} />;
}

/** Only the definitions list the calendars, so a reader of views types the name. */
export function CalendarInput(props: Optional<string> & { none: string }) {
  const { none, value, set } = props;
  if (useMay().readAll) return <ListedCalendars {...props} />;
  return (
    <Input
      aria-label="Calendar"
      size={34}
      placeholder={`${none}, or a calendar's name`}
      value={value ?? ""}
      set={(it) => set(it || undefined)}
    />
  );
}
