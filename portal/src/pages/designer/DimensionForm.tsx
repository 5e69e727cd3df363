import { TIME_LEVELS } from "../../lib/periods";
import { AddButton, Input, RemoveButton, Select } from "../../ui/inputs";
import type { Stage } from "./document";
import { Several, type Editing } from "./fields";
import type { DimensionDraft, RangeDraft } from "./viewDraft";

/** The names that a view's parts may use. */
export interface Sources {
  all: string[];
  milestones: string[];
  numbers: string[];
}

const [NEW_RANGE, NEW_STAGE] = [{ name: "", from: "", to: "" }, { name: "" }];

export const NEW_DIMENSIONS: [string, DimensionDraft][] = [
  ["By value", { items: [] }],
  ["By time", { time: "", levels: ["year", "month", "day"] }],
  ["By range", { number: "", ranges: [NEW_RANGE] }],
  ["By progress", { progress: [NEW_STAGE] }],
];

const BOUND = { className: "short", type: "number", step: "any" };

function Ranges({ value: ranges, set }: Editing<RangeDraft[]>) {
  return (
    <div className="inner">
      {ranges.map((range, index) => {
        const editing = (key: keyof RangeDraft) => ({
          value: range[key],
          set: (text: string) => set(ranges.with(index, { ...range, [key]: text })),
        });
        return (
          <div key={index} className="row unbroken">
            <Input aria-label="Name of the range" placeholder="Range" {...editing("name")} />
            <Input aria-label="From" placeholder="from" {...BOUND} {...editing("from")} />
            <Input aria-label="Below" placeholder="below" {...BOUND} {...editing("to")} />
            {ranges.length > 1 && (
              <RemoveButton what={range.name || "this range"} remove={() => set(ranges.toSpliced(index, 1))} />
            )}
          </div>
        );
      })}
      <AddButton add={() => set([...ranges, { ...NEW_RANGE, from: ranges.at(-1)?.to ?? "" }])}>Range</AddButton>
    </div>
  );
}

function Stages({
  value: stages,
  set,
  milestones,
  isNested,
}: Editing<Stage[]> & { milestones: string[]; isNested?: boolean }) {
  return (
    <div className={`inner ${isNested ? "nested" : ""}`}>
      {stages.map((stage, index) => {
        const edit = (change: Partial<Stage>) => set(stages.with(index, { ...stage, ...change }));
        return (
          <div key={index} className="inner">
            <div className="row unbroken">
              <Input
                aria-label="Name of the stage"
                placeholder="Stage"
                value={stage.name}
                set={(name) => edit({ name })}
              />
              {!stage.stages && (
                <>
                  <Select
                    aria-label="Reached at"
                    options={milestones}
                    value={stage.at ?? ""}
                    set={(at) => edit({ at })}
                  />
                  <button
                    type="button"
                    className="button subtle"
                    title="Give it stages of its own"
                    onClick={() => edit({ stages: [{ name: "", at: stage.at }] })}
                  >
                    Split
                  </button>
                </>
              )}
              {(isNested || stages.length > 1) && (
                <RemoveButton what={stage.name || "this stage"} remove={() => set(stages.toSpliced(index, 1))} />
              )}
            </div>
            {stage.stages && (
              <Stages
                value={stage.stages}
                set={(inner) => edit({ stages: inner.length > 0 ? inner : undefined })}
                milestones={milestones}
                isNested
              />
            )}
          </div>
        );
      })}
      <AddButton add={() => set([...stages, NEW_STAGE])}>Stage</AddButton>
    </div>
  );
}

export function DimensionForm({ value, set, sources }: Editing<DimensionDraft> & { sources: Sources }) {
  const { items, time = "", levels = [], number = "", ranges, progress } = value;
  if (progress)
    return <Stages value={progress} set={(progress) => set({ progress })} milestones={sources.milestones} />;
  if (items)
    return (
      <>
        by <Several label="Items" options={sources.all} value={items} set={(items) => set({ items })} />
      </>
    );
  if (ranges) {
    return (
      <>
        ranges of{" "}
        <Select
          aria-label="Number"
          options={sources.numbers}
          value={number}
          set={(number) => set({ number, ranges })}
        />
        <Ranges value={ranges} set={(ranges) => set({ number, ranges })} />
      </>
    );
  }
  return (
    <>
      <Select aria-label="Milestone" options={sources.milestones} value={time} set={(time) => set({ time, levels })} />{" "}
      by
      <Several
        label="Levels"
        options={TIME_LEVELS}
        value={levels}
        set={(chosen) => set({ time, levels: TIME_LEVELS.filter((it) => chosen.includes(it)) })}
      />
    </>
  );
}
