import { Plus } from "lucide-react";
import type { Activity } from "../../api/types";
import { AddButton, Checkbox, Field, Select } from "../../ui/inputs";
import { Menu } from "../../ui/Menu";
import { Card } from "../../ui/layout";
import { Popover } from "../../ui/Popover";
import { BLANK, listOf, tokensOf, withTokens, type Profile } from "./profile";
import { SlotRow, type Mapping } from "./SlotRow";
import { listedKey, type Slot, type Slots } from "./slots";

/** An activity with more items than these lists only those that are in use. */
const LISTED_ITEMS = 8;

interface Props {
  profile: Profile;
  activity?: Activity;
  activities: string[];
  slots: Slots;
  mapping: Mapping;
}

/** The event that a message gives. */
export function ValuesCard({ profile, activity, activities, slots, mapping }: Props) {
  const { target, setTarget, setProfile } = mapping;
  const milestones = activity?.items.filter(({ type }) => type === "milestone").map(({ name }) => name) ?? [];
  const [tokens, related] = [tokensOf(profile), listOf(profile.related)];
  const plain = slots.data.filter(({ label }) => !milestones.includes(label));
  const isListed = (slot: Slot) =>
    slot.value !== undefined || slot.key === target.slot || (plain.length <= LISTED_ITEMS && plain.includes(slot));
  const unlisted = slots.data
    .filter((slot) => !isListed(slot))
    .map((slot) => ({
      label: slot.label,
      hint: milestones.includes(slot.label) && "milestone",
      pick: () => add(slot.with(BLANK), slot.key),
    }));
  function add(next: Profile, slot: string) {
    setProfile(next);
    setTarget({ slot });
  }
  const flag = (key: "begin" | "underway" | "end") => ({
    checked: !!profile[key],
    set: (on: boolean) => setProfile({ ...profile, [key]: on || undefined }),
  });
  return (
    <Card title="The event that it sends">
      <div className="form-grid">
        <Field label="Milestone">
          <Select
            options={[["", "None"], ...milestones]}
            value={profile.milestone ?? ""}
            set={(it) => setProfile({ ...profile, milestone: it || undefined })}
          />
        </Field>
        <div>
          <Checkbox label="It begins the instance" {...flag("begin")} />{" "}
          <Checkbox label="The instance has begun by then" {...flag("underway")} />{" "}
          <Checkbox label="Nothing more comes under this ID" {...flag("end")} />
        </div>
      </div>
      <div className="slots">
        <SlotRow slot={slots.each} {...mapping}>
          {target.slot === slots.each.key && (
            <p className="quiet small">
              Click a node that repeats, for one event from each. Paths that are set afterwards start there.
            </p>
          )}
        </SlotRow>
        <SlotRow slot={slots.id} {...mapping} />
        <SlotRow slot={slots.at} {...mapping}>
          {target.slot === slots.at.key && (
            <p className="quiet small">If this is empty, it is the time at which the message was tracked.</p>
          )}
        </SlotRow>
        {slots.data.filter(isListed).map((slot) => (
          <SlotRow key={slot.key} slot={slot} {...mapping} />
        ))}
        {slots.tokens.map((slot, index) => (
          <SlotRow
            key={slot.key}
            slot={slot}
            {...mapping}
            remove={() => setProfile(withTokens(profile, tokens.toSpliced(index, 1)))}
          />
        ))}
        {slots.related.map((slot, index) => (
          <SlotRow
            key={slot.key}
            slot={slot}
            {...mapping}
            remove={() => setProfile({ ...profile, related: related.toSpliced(index, 1) })}
          >
            <label className="row">
              which is an ID of
              <Select
                options={activities}
                value={related[index]?.activity ?? ""}
                set={(it) =>
                  setProfile({ ...profile, related: related.with(index, { ...related[index], activity: it }) })
                }
              />
            </label>
          </SlotRow>
        ))}
      </div>
      <div className="row">
        {unlisted.length > 0 && (
          <Popover
            className="button subtle"
            aria-label="Add item"
            face={
              <>
                <Plus /> Item
              </>
            }
          >
            {(close) => <Menu choices={unlisted} close={close} />}
          </Popover>
        )}
        <AddButton add={() => add(withTokens(profile, [...tokens, BLANK]), listedKey("tokens", tokens.length))}>
          Continuation
        </AddButton>
        <AddButton
          add={() =>
            add(
              {
                ...profile,
                related: [
                  ...related,
                  { activity: activities.find((it) => it !== activity?.name) ?? activity?.name ?? "" },
                ],
              },
              listedKey("related", related.length),
            )
          }
        >
          Related instance
        </AddButton>
      </div>
    </Card>
  );
}
