// Rights and attributes, as users, groups and tokens all have them: in a form, and in a list.

import { useMay, useMe } from "../../api/me";
import { SERVICE_INSTANCES } from "../../api/messages";
import { useActivities, useViews } from "../../api/queries";
import type { Attributes, Rights } from "../../api/types";
import { listed } from "../../lib/format";
import { Checkbox } from "../../ui/inputs";
import { PairInputs, type Pair } from "../../ui/PairInputs";
import { Several, type Editing } from "../designer/fields";

const ROLES = [
  ["admin", "Admin", "Everything, with access, channels and erasing"],
  ["designer", "Designer", "Reads all but message bodies, and deploys"],
  ["operator", "Operator", "Reads all but message bodies, mends rejects, and closes instances"],
  ["bodies", "Message bodies", "Lets a designer or an operator read them"],
] as const;

/** It offers only what the one who is signed in has, since nobody can give more. */
export function RightsInputs({ value, set }: Editing<Rights>) {
  const [{ rights: own }, { admin }] = [useMe(), useMay()];
  const views = (useViews().data?.views ?? []).map(({ name }) => name);
  const activities = (useActivities().data?.activities ?? []).map(({ name }) => name);
  const lists = [
    ["views", "Views to read", views],
    ["write", "Activities to write", admin ? [...activities, SERVICE_INSTANCES] : (own.write ?? [])],
  ] as const;
  // An admin has all the others anyway.
  const roles = ROLES.filter(([role]) => own[role] && (role === "admin" || !value.admin));
  return (
    <fieldset className="grants">
      <legend>Rights</legend>
      {roles.map(([role, label, about]) => (
        <div key={role} className="grant">
          <Checkbox label={label} checked={!!value[role]} set={(on) => set({ ...value, [role]: on })} />
          <span className="quiet small">{about}</span>
        </div>
      ))}
      {lists
        .filter(([, , options]) => !value.admin && (admin || options.length > 0))
        .map(([key, label, options]) => (
          <div key={key} className="grant">
            <span>{label}</span>
            <Several
              label={label}
              options={[...options]}
              value={value[key] ?? []}
              set={(names) => set({ ...value, [key]: names })}
            />
          </div>
        ))}
    </fieldset>
  );
}

export const pairsOf = (attributes: Attributes = {}): Pair[] =>
  Object.entries(attributes).flatMap(([name, values]) => values.map((value): Pair => [name, value]));

export function attributesOf(pairs: Pair[]): Attributes {
  const byName = Map.groupBy(pairs, ([name]) => name.trim().replace(/^\$/, ""));
  return Object.fromEntries([...byName].map(([name, all]) => [name, all.map(([, value]) => value)]));
}

export function AttributeInputs({ value, set }: Editing<Pair[]>) {
  return (
    <fieldset className="grants">
      <legend>Attributes</legend>
      <p className="quiet small">
        A view's row filter can name them, as in <code>Customer = $partner</code>. Repeat a name to give it more values.
      </p>
      <PairInputs label="Attribute" pairs={value} set={set} repeats />
    </fieldset>
  );
}

export function rightsWords(rights: Rights): string[] {
  if (rights.admin) return ["Admin"];
  const { views = [], write = [] } = rights;
  return [
    ...ROLES.filter(([role]) => rights[role]).map(([, label]) => label),
    ...(views.length > 0 ? [`Reads ${listed(views)}`] : []),
    ...(write.length > 0 ? [`Writes ${listed(write)}`] : []),
  ];
}

export function Lines({ lines }: { lines: string[] }) {
  if (lines.length === 0) return <span className="quiet">None</span>;
  return lines.map((line, index) => (
    <div key={index} className="as-typed phrase">
      {line}
    </div>
  ));
}

export const attributeWords = (attributes: Attributes): string[] =>
  pairsOf(attributes).map(([name, value]) => `${name} = ${value}`);
