import { fits, FUNCTIONS, itemFields, quoted, type Field as Column } from "../../analysis/catalog";
import type { Activity } from "../../api/types";
import { isNumeric, listed } from "../../lib/format";
import { Checkbox, Field, Input, Select } from "../../ui/inputs";
import { DimensionForm, NEW_DIMENSIONS, type Sources } from "./DimensionForm";
import type { Duration, Layout } from "./document";
import { Parts, Several, type Editing } from "./fields";
import type { FacetDraft } from "./viewDraft";

function columnsOf(facet: FacetDraft, items: Column[]): Column[] {
  return [
    ...items,
    ...facet.aliases.map(({ name, value }) => ({
      name,
      type: items.find((item) => item.name === value)?.type ?? "text",
    })),
    ...facet.groups.map(({ name }) => ({ name, type: "timestamp" })),
    ...facet.durations.map(({ name }) => ({ name, type: "float" })),
  ].filter(({ name }) => name.trim());
}

const names = (columns: Column[]) => [...new Set(columns.map(({ name }) => name.trim()))];

function DurationForm({
  value,
  set,
  sources,
  calendars,
}: Editing<Duration> & { sources: Sources; calendars: string[] }) {
  const edit = (change: Partial<Duration>) => set({ ...value, ...change });
  return (
    <>
      <Select aria-label="From" options={sources.milestones} value={value.from} set={(from) => edit({ from })} /> to
      <Select
        aria-label="To"
        options={[["", value.so_far ? "now" : "Choose…"], ...sources.milestones]}
        value={value.to ?? ""}
        set={(to) => edit({ to: to || undefined })}
      />{" "}
      in
      <Select
        aria-label="Unit"
        options={["seconds", "minutes", "hours", "days"]}
        value={value.unit}
        set={(unit) => edit({ unit })}
      />
      {calendars.length > 0 && (
        <Select
          aria-label="Calendar"
          options={[["", "Around the clock"], ...calendars.map((it) => [it, `${it} hours`] as const)]}
          value={value.calendar ?? ""}
          set={(it) => edit({ calendar: it || undefined })}
        />
      )}
      <Checkbox label="Open ones count up to now" checked={!!value.so_far} set={(so_far) => edit({ so_far })} />
    </>
  );
}

function MeasureForm({ value, set, columns }: Editing<string> & { columns: Column[] }) {
  const [, called = "count", given = ""] = /^\s*([\w.]+)\s*\((.*)\)\s*$/s.exec(value) ?? [];
  const argument = /^".*"$/s.test(given) ? given.slice(1, -1).replaceAll('""', '"') : given.replace(/^\*$/, "");
  const write = (called: string, column: string) => set(`${called}(${/^\w*$/.test(column) ? column : quoted(column)})`);
  const options = (of: string) => names(columns.filter((column) => fits(of, column)));
  return (
    <>
      <Select
        aria-label="Function"
        options={[...FUNCTIONS]}
        value={called.toLowerCase()}
        set={(next) => write(next, options(next).includes(argument) ? argument : "")}
      />{" "}
      of
      <Select
        aria-label="Of"
        options={[...(called.toLowerCase() === "count" ? [["", "instances"] as const] : []), ...options(called)]}
        value={argument}
        set={(column) => write(called, column)}
      />
    </>
  );
}

function layoutWords({ dimensions = [], across = [], measures = [], window }: Layout): string {
  const by = listed([...dimensions, ...across]);
  return [listed(measures) || "Every measure", by && `by ${by}`, window && `over ${window}`].filter(Boolean).join(" ");
}

/** What a view shows of one activity. */
export function FacetForm({
  value: facet,
  set,
  activity,
  calendars,
}: Editing<FacetDraft> & { activity?: Activity; calendars: string[] }) {
  const items = activity ? itemFields(activity) : [];
  const columns = columnsOf(facet, items);
  const sources = {
    all: names(columns),
    milestones: names(columns.filter(({ type }) => type === "timestamp")),
    numbers: names(columns.filter(isNumeric)),
  };
  const editing = <Key extends keyof FacetDraft>(key: Key) => ({
    value: facet[key],
    set: (value: FacetDraft[Key]) => set({ ...facet, [key]: value }),
  });
  const { set: setShown } = editing("show");
  return (
    <>
      <div className="row">
        <Checkbox label="Show every item" checked={!facet.show} set={(all) => setShown(all ? null : names(items))} />
        {facet.show && (
          <Several label="Items shown" none="None" options={names(items)} value={facet.show} set={setShown} />
        )}
      </div>
      <Field
        label="Only instances where"
        hint="A SQL condition, such as Warehouse = 'W1'. Empty shows them all. Customer = $partner gives each reader the rows of their own attribute “partner”, and $user is their name."
      >
        <Input className="mono" {...editing("rows")} />
      </Field>
      <Parts
        title="Durations"
        what="duration"
        about="The time from one milestone to another."
        additions={[["Duration", { from: "", unit: "hours" }]]}
        {...editing("durations")}
      >
        {(part) => <DurationForm {...part} sources={sources} calendars={calendars} />}
      </Parts>
      <Parts
        title="Dimensions"
        what="dimension"
        about="What totals are broken down by. An instance's progress is the last stage that it has reached."
        additions={NEW_DIMENSIONS}
        {...editing("dimensions")}
      >
        {(part) => <DimensionForm {...part} sources={sources} />}
      </Parts>
      <Parts
        title="Measures"
        what="measure"
        about="What is totalled."
        additions={[["Measure", "count()"]]}
        {...editing("measures")}
      >
        {(part) => <MeasureForm {...part} columns={columns} />}
      </Parts>
      <Parts
        title="Milestone groups"
        what="group"
        about="One milestone that stands for the first of several that is set, such as Decided for Approved or Denied."
        additions={[["Group", []]]}
        {...editing("groups")}
      >
        {(part) => (
          <Several label="Milestones" options={names(items.filter(({ type }) => type === "timestamp"))} {...part} />
        )}
      </Parts>
      <Parts
        title="Aliases"
        what="alias"
        about="This audience's own names for items."
        additions={[["Alias", ""]]}
        {...editing("aliases")}
      >
        {(part) => (
          <>
            for <Select aria-label="Item" options={names(items)} {...part} />
          </>
        )}
      </Parts>
      <Parts
        title="Layouts"
        what="layout"
        about="Tiles of the dashboard that are deployed with the view. They are defined in TOML."
        additions={[]}
        {...editing("layouts")}
      >
        {({ value }) => layoutWords(value)}
      </Parts>
      <Parts
        title="Aggregations"
        what="aggregation"
        about="BAM's real-time aggregations, which SQL has as tables. They are defined in TOML."
        additions={[]}
        {...editing("aggregations")}
      >
        {({ value }) => layoutWords(value)}
      </Parts>
    </>
  );
}
