import { Undo2 } from "lucide-react";
import { navigate, withQuery } from "../../lib/router";
import { AddButton, Checkbox, Field, Input, RemoveButton, Select, type Option } from "../../ui/inputs";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import {
  activityDraft,
  activityFault,
  activityFile,
  newItem,
  type ActivityDraft,
  type ItemDraft,
} from "./activityDraft";
import type { ActivitySettings, Document } from "./document";
import { ZoneSelect, type Editing } from "./fields";
import { Outcome } from "./Outcome";
import { RemoveDefinition } from "./RemoveDefinition";
import { useDraft } from "./useDraft";

const TYPES: Option[] = [
  ["milestone", "Milestone"],
  ["text", "Text"],
  ["integer", "Whole number"],
  ["decimal", "Exact decimal"],
  ["float", "Measurement"],
  ["boolean", "Yes or no"],
];

function Items({ value: items, set }: Editing<ItemDraft[]>) {
  return (
    <Card title="Items">
      <p className="quiet small">
        A milestone is a step and its time. A key is found at once, like the ID. An item holds its latest value, or its
        first. Renaming or removing one loses no data.
      </p>
      <div className="parts">
        {items.map((item, index) => {
          const edit = (change: Partial<ItemDraft>) => set(items.with(index, { ...item, ...change }));
          const remove = () => (item.known.length > 0 ? edit({ removed: true }) : set(items.toSpliced(index, 1)));
          return (
            <div key={index} className="part item" role="group" aria-label={`Item ${item.known.at(-1) ?? index + 1}`}>
              <Input
                aria-label="Name of the item"
                placeholder="Name"
                autoFocus={!item.name}
                disabled={item.removed}
                value={item.name}
                set={(name) => edit({ name })}
              />
              {item.removed ? (
                <span className="row quiet">Removed. Its values are kept.</span>
              ) : (
                <div className="row">
                  <Select aria-label="Type" options={TYPES} value={item.type} set={(type) => edit({ type })} />
                  <Checkbox label="First value" checked={item.takesFirst} set={(takesFirst) => edit({ takesFirst })} />
                  {(item.type !== "milestone" || item.isKey) && (
                    <Checkbox label="Key" checked={item.isKey} set={(isKey) => edit({ isKey })} />
                  )}
                </div>
              )}
              {item.removed ? (
                <button
                  type="button"
                  className="icon-button"
                  aria-label={`Restore ${item.name}`}
                  title="Restore"
                  onClick={() => edit({ removed: false })}
                >
                  <Undo2 />
                </button>
              ) : (
                <RemoveButton what={item.name || "this item"} remove={remove} />
              )}
            </div>
          );
        })}
        <div className="row additions">
          <AddButton add={() => set([...items, newItem("milestone")])}>Milestone</AddButton>
          <AddButton add={() => set([...items, newItem("text")])}>Value</AddButton>
        </div>
      </div>
    </Card>
  );
}

export function ActivityForm({ document, stored }: { document: Document; stored?: [string, ActivitySettings] }) {
  const before = activityDraft(stored);
  const { draft, setDraft, discard, isBehind } = useDraft(before);
  const name = draft.name.trim();
  const setting = (key: keyof ActivityDraft["settings"]) => ({
    value: draft.settings[key],
    set: (value: string) => setDraft({ ...draft, settings: { ...draft.settings, [key]: value } }),
  });
  function deployed() {
    discard?.();
    navigate(withQuery("/designer", { activity: name }), { replace: true });
  }
  const { keep } = draft.settings;
  const purges = stored && keep !== before.settings.keep && !/^(forever|never)$/i.test(keep);
  const takes = ({ items }: ActivityDraft) =>
    items
      .filter((item) => item.takesFirst && item.known.length > 0)
      .map((item) => item.known.at(-1))
      .join("\n");
  const needsEvents =
    stored && (takes(draft) !== takes(before) || draft.settings.reuse_after !== before.settings.reuse_after);
  return (
    <Page
      title={stored ? `Activity ${stored[0]}` : "New activity"}
      trail={<Link to="/designer">Designer</Link>}
      actions={stored && !stored[1].removed && <RemoveDefinition section="activities" name={stored[0]} />}
    >
      <div className="designer">
        <div className="stack">
          <Card title="About">
            <Field label="Name">
              <Input
                autoFocus={!stored}
                placeholder="Order"
                value={draft.name}
                set={(name) => setDraft({ ...draft, name })}
              />
            </Field>
            <Field label="Description">
              <Input {...setting("description")} />
            </Field>
          </Card>
          <Items value={draft.items} set={(items) => setDraft({ ...draft, items })} />
          <Card title="IDs, times and keeping">
            <div className="form-grid">
              <Field label="IDs" hint="This cannot change once there is data.">
                <Select
                  options={[
                    ["exact", "Capitals matter"],
                    ["ignore-case", "Capitals make no difference"],
                  ]}
                  {...setting("ids")}
                />
              </Field>
              <Field label="An ID may be used again after" hint="Such as 30 days, or never.">
                <Input {...setting("reuse_after")} />
              </Field>
              <Field label="Times with no offset are in">
                <ZoneSelect none="No zone: reject them" {...setting("zone")} />
              </Field>
              <Field label="Archive completed ones after" hint="They can still be found and totalled.">
                <Input {...setting("online_window")} />
              </Field>
              <Field label="Keep completed ones for" hint="Such as 10 years, or forever. Then they are deleted.">
                <Input {...setting("keep")} />
              </Field>
            </div>
          </Card>
        </div>
        <Outcome
          name={name}
          file={activityFile(draft, document)}
          fault={activityFault(draft, document)}
          subject={{ activity: name }}
          storedName={stored?.[0]}
          unseen={
            needsEvents && "Which value an item holds, and when an ID starts again, show only once they are deployed."
          }
          warning={
            purges &&
            `Completed instances that have not changed for ${keep} will be deleted for good. Restoring a version does not bring them back.`
          }
          {...{ isBehind, discard, deployed }}
        />
      </div>
    </Page>
  );
}
