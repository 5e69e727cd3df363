// The places in a profile that take a value, and filling one from a sample.

import { sameName } from "../../analysis/catalog";
import type { Activity, OutlineNode } from "../../api/types";
import {
  BLANK,
  isSource,
  listOf,
  oneOrMore,
  piecesOf,
  tokensOf,
  valueOf,
  withTokens,
  type Part,
  type Profile,
  type Source,
  type Value,
} from "./profile";

export interface Slot {
  key: string;
  label: string;
  value?: Value;
  /** It takes one source, and no text. */
  isSingle?: boolean;
  with: (value: Value) => Profile;
}

/** Where a click in the sample goes. With no part, it replaces the whole value. */
export interface Target {
  slot: string;
  part?: number;
}

export interface Slots {
  id: Slot;
  at: Slot;
  each: Slot;
  data: Slot[];
  tokens: Slot[];
  related: Slot[];
  conditions: Slot[];
}

type List = "tokens" | "related" | "conditions";

export const listedKey = (list: List, index: number): string => `${list}.${index}`;

function itemNames({ data = {} }: Profile, activity?: Activity): string[] {
  const given = Object.keys(data);
  const items = (activity?.items ?? []).toSorted(
    (a, b) => Number(a.type === "milestone") - Number(b.type === "milestone"),
  );
  const own = items.map(
    ({ name, former_names }) =>
      given.find((it) => [name, ...former_names].some((known) => sameName(it, known))) ?? name,
  );
  return [...new Set([...own, ...given])];
}

export function slotsOf(profile: Profile, activity?: Activity): Slots {
  const own = (key: "id" | "at" | "each", label: string): Slot => ({
    key,
    label,
    value: profile[key],
    with: (value) => ({ ...profile, [key]: value }),
  });
  const [tokens, related, conditions] = [tokensOf(profile), listOf(profile.related), listOf(profile.when)];
  const numbered = (list: List, label: string, index: number) => ({
    key: listedKey(list, index),
    label: index > 0 ? `${label} ${index + 1}` : label,
  });
  const data = new Map(Object.entries(profile.data ?? {}));
  return {
    id: own("id", "ID"),
    at: own("at", "Time"),
    each: { ...own("each", "For each"), isSingle: true },
    data: itemNames(profile, activity).map((name) => ({
      key: `data.${name}`,
      label: name,
      value: data.get(name),
      with: (value) => ({ ...profile, data: { ...profile.data, [name]: value } }),
    })),
    tokens: tokens.map((token, index) => ({
      ...numbered("tokens", "Continues as", index),
      value: token,
      with: (value) => withTokens(profile, tokens.with(index, value)),
    })),
    related: related.map((relation, index) => ({
      ...numbered("related", "Related to", index),
      value: relation.id,
      with: (id) => ({ ...profile, related: related.with(index, { ...relation, id }) }),
    })),
    conditions: conditions.map(({ is, is_not, ...source }, index) => ({
      ...numbered("conditions", "Only if", index),
      value: source,
      isSingle: true,
      with: (value) => ({
        ...profile,
        when: oneOrMore(conditions.with(index, { ...(isSource(value) ? value : { join: listOf(value) }), is, is_not })),
      }),
    })),
  };
}

export const allSlots = ({ id, at, each, data, tokens, related, conditions }: Slots): Slot[] => [
  id,
  at,
  ...data,
  ...tokens,
  ...related,
  each,
  ...conditions,
];

/** How the value is read stays as it was. */
export function filled(slot: Slot, part: number | undefined, source: Part): Profile {
  const { parts, reading } = piecesOf(slot.value);
  return slot.with(valueOf({ reading, parts: part === undefined ? [source] : parts.toSpliced(part, 1, source) }));
}

/** What a node gives to a slot. Nothing if it has nothing to give. */
export function sourceFor(
  node: OutlineNode,
  language: string,
  slot: Slot,
  { each = BLANK }: Profile,
): Source | undefined {
  if (slot.key === "each") return node.each ? { [language]: node.each } : undefined;
  const isWithin = isSource(each) && !!node.each && each[language] === node.each && !slot.isSingle;
  return { [language]: (isWithin && node.relative) || node.path };
}

export const takes = (slot: Slot, source: Source | undefined): boolean =>
  !!source &&
  piecesOf(slot.value).parts.some(
    (part) => isSource(part) && Object.entries(source).every(([kind, path]) => part[kind] === path),
  );
