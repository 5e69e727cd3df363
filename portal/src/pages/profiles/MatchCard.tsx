import { Plus } from "lucide-react";
import { AddButton, Input, RemoveButton, Select, type Option } from "../../ui/inputs";
import { Card } from "../../ui/layout";
import type { Editing } from "../designer/fields";
import { DIRECTION_WORDS, KIND_WORDS } from "../messages/words";
import { BLANK, listOf, oneOrMore, type Condition, type Constant, type OneOrMore, type Profile } from "./profile";
import { SlotRow, type Mapping } from "./SlotRow";
import { listedKey, type Slot } from "./slots";

const CRITERIA: { key: string; label: string; words?: Record<string, string> }[] = [
  { key: "service", label: "Service" },
  { key: "kind", label: "Kind of service", words: KIND_WORDS },
  { key: "direction", label: "Direction", words: DIRECTION_WORDS },
  { key: "type", label: "Message type" },
  { key: "root", label: "Root element, or EDI type" },
  { key: "stage", label: "Stage" },
];

const TESTS: Option[] = [
  ["", "has a value"],
  ["is", "is"],
  ["is_not", "is not"],
];

interface AlternativesProps<T> {
  value?: OneOrMore<T>;
  set: (value?: OneOrMore<T | string>) => void;
  label: string;
  placeholder?: string;
  words?: Record<string, string>;
}

function Alternatives<T extends Constant>({ label, placeholder, words, value, set }: AlternativesProps<T>) {
  const all: (T | string)[] = listOf(value).length > 0 ? listOf(value) : [""];
  return all.map((one, index) => {
    const control = {
      "aria-label": index > 0 ? `${label}, alternative ${index + 1}` : label,
      className: "content",
      value: String(one),
      set: (text: string) => set(oneOrMore(all.with(index, text))),
    };
    return (
      <div key={index} className="row unbroken">
        {index > 0 && "or"}
        {words ? (
          <Select options={[["", "Any"], ...Object.entries(words)]} {...control} />
        ) : (
          <Input placeholder={index > 0 ? undefined : placeholder} {...control} />
        )}
        {index > 0 ? (
          <RemoveButton what={control["aria-label"]} remove={() => set(oneOrMore(all.toSpliced(index, 1)))} />
        ) : (
          <button
            type="button"
            className="icon-button"
            aria-label={`Add an alternative to ${label}`}
            title="Add an alternative"
            disabled={one === ""}
            onClick={() => set([...all, ""])}
          >
            <Plus />
          </button>
        )}
      </div>
    );
  });
}

function Test({ value: { is, is_not, ...source }, set }: Editing<Condition>) {
  const test = is !== undefined ? "is" : is_not !== undefined ? "is_not" : "";
  const write = (test: string, values?: OneOrMore<Constant>) =>
    set(test ? { ...source, [test]: values ?? "" } : source);
  return (
    <div className="row test">
      <Select aria-label="Test" options={TESTS} value={test} set={(it) => write(it, is ?? is_not)} />
      {test && (
        <div className="stack content">
          <Alternatives label="Compared with" value={is ?? is_not} set={(it) => write(test, it)} />
        </div>
      )}
    </div>
  );
}

interface Props {
  profile: Profile;
  conditions: Slot[];
  mapping: Mapping;
  /** What would match messages like the sample. */
  likeSample?: Profile["on"];
}

export function MatchCard({ profile, conditions: slots, mapping, likeSample }: Props) {
  const { setProfile, setTarget } = mapping;
  const conditions = listOf(profile.when);
  const setConditions = (all: Condition[]) => setProfile({ ...profile, when: oneOrMore(all) });
  function addCondition() {
    setConditions([...conditions, BLANK]);
    setTarget({ slot: listedKey("conditions", conditions.length) });
  }
  const actions = likeSample && (
    <button className="button" onClick={() => setProfile({ ...profile, on: likeSample })}>
      Those like the sample
    </button>
  );
  return (
    <Card title="The messages that it applies to" actions={actions}>
      <div className="form-grid">
        {CRITERIA.map(({ key, label, words }) => (
          <div key={key} className="field criterion">
            <span aria-hidden>{label}</span>
            <Alternatives
              label={label}
              placeholder="Any"
              words={words}
              value={profile.on?.[key]}
              set={(it) => setProfile({ ...profile, on: { ...profile.on, [key]: it || undefined } })}
            />
          </div>
        ))}
      </div>
      {slots.length > 0 && (
        <div className="slots">
          {slots.map((slot, index) => (
            <SlotRow
              key={slot.key}
              slot={slot}
              {...mapping}
              remove={() => setConditions(conditions.toSpliced(index, 1))}
            >
              <Test value={conditions[index] ?? BLANK} set={(it) => setConditions(conditions.with(index, it))} />
            </SlotRow>
          ))}
        </div>
      )}
      <div className="row">
        <AddButton add={addCondition}>Condition</AddButton>
      </div>
    </Card>
  );
}
