// What each kind of rule asks for, besides its instances.

import { useId } from "react";
import { milestonesOf, type Catalog } from "../../analysis/catalog";
import type { Expect, Overdue } from "../../api/alerts";
import { useStatus } from "../../api/queries";
import { Input, Select, SpanInput } from "../../ui/inputs";
import { Several, ZoneSelect, type Editing } from "../designer/fields";
import { CalendarInput, Line, NumberInput, OptionalSpan, type RuleProps } from "./fields";
import { MeasureForm } from "./MeasureForm";

const DAYS = [
  ["", "Every day"],
  ["mon-fri", "Monday to Friday"],
  ["mon-sat", "Monday to Saturday"],
  ["sun-thu", "Sunday to Thursday"],
  ...["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"].map(
    (day) => [day.slice(0, 3).toLowerCase(), `${day}s`] as const,
  ),
] as const;

function OverdueForm({ catalog, value, set }: Editing<Overdue> & { catalog: Catalog }) {
  const milestones = milestonesOf(catalog);
  const others = milestones.filter((it) => it !== value.from && it !== value.to);
  return (
    <>
      <Line label="After">
        <Select
          aria-label="First milestone"
          required
          options={milestones}
          value={value.from}
          set={(from) => set({ ...value, from })}
        />
      </Line>
      <Line label="It must reach">
        <Select
          aria-label="Milestone that is due"
          required
          options={milestones}
          value={value.to}
          set={(to) => set({ ...value, to })}
        />
        within <SpanInput value={value.within} set={(within) => set({ ...value, within })} />
      </Line>
      <Line label="Time counts by">
        <CalendarInput none="The clock" value={value.calendar} set={(calendar) => set({ ...value, calendar })} />
      </Line>
      <Line label="Unless it reaches">
        <Several
          label="Milestones that call it off"
          options={others}
          value={value.unless ?? []}
          set={(unless) => set({ ...value, unless })}
        />
        <span className="quiet">or is completed</span>
      </Line>
    </>
  );
}

function ExpectForm({ catalog, rule, edit, value }: RuleProps & { catalog: Catalog; value: Expect }) {
  const set = (change: Partial<Expect>) => edit({ expect: { ...value, ...change } });
  return (
    <>
      <Line label="At least">
        <NumberInput
          aria-label="How many"
          className="short"
          min={1}
          value={value.at_least || null}
          set={(it) => set({ at_least: it ?? 0 })}
        />
        <Select
          aria-label="What counts as coming"
          options={[["", "must begin"], ...milestonesOf(catalog).map((it) => [it, `must reach ${it}`] as const)]}
          value={value.milestone ?? ""}
          set={(it) => set({ milestone: it || undefined })}
        />
      </Line>
      <Line label="Between">
        <Input
          aria-label="From"
          type="time"
          value={value.since ?? "00:00"}
          set={(it) => set({ since: it || undefined })}
        />
        and <Input aria-label="By" type="time" required value={value.by} set={(by) => set({ by })} />
        {(!value.calendar || rule.zone) && (
          <ZoneSelect
            aria-label="Time zone"
            value={rule.zone ?? (rule.view ? catalog.zone : "UTC")}
            set={(zone) => edit({ zone })}
          />
        )}
      </Line>
      <Line label="On">
        <Select
          aria-label="Days"
          options={DAYS}
          value={value.days ?? ""}
          set={(it) => set({ days: it || undefined })}
        />
      </Line>
      <Line label="Days off by">
        <CalendarInput
          none="No calendar"
          value={value.calendar}
          set={(calendar) => edit({ expect: { ...value, calendar }, zone: undefined })}
        />
      </Line>
    </>
  );
}

export function InstanceForm({ catalog, rule, edit }: RuleProps & { catalog: Catalog }) {
  const { overdue, measure, expect } = rule;
  if (overdue) return <OverdueForm catalog={catalog} value={overdue} set={(overdue) => edit({ overdue })} />;
  if (expect) return <ExpectForm catalog={catalog} rule={rule} edit={edit} value={expect} />;
  return measure ? <MeasureForm catalog={catalog} rule={rule} edit={edit} /> : null;
}

export function ServerForm({ rule: { silent, backlog_above }, edit }: RuleProps) {
  const [id, sources] = [useId(), useStatus().data?.sources ?? []];
  if (backlog_above !== undefined) {
    return (
      <Line label="More than">
        <NumberInput aria-label="Events" min={0} value={backlog_above} set={(it) => edit({ backlog_above: it })} />
        events are accepted and not yet visible
      </Line>
    );
  }
  if (!silent) return null;
  return (
    <>
      <Line label="Source">
        <Input
          aria-label="Source"
          list={id}
          placeholder="Any"
          value={silent.source ?? ""}
          set={(it) => edit({ silent: { ...silent, source: it || undefined } })}
        />
        <datalist id={id}>
          {sources.map(({ name }) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </Line>
      <Line label="Silent">
        <OptionalSpan
          label="For a set time"
          start="30 minutes"
          value={silent.for}
          set={(it) => edit({ silent: { ...silent, for: it } })}
        />
        {!silent.for && <span className="quiet">Otherwise, once Health calls it silent.</span>}
      </Line>
    </>
  );
}
