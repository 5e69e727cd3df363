import { sameName } from "../../analysis/catalog";
import { isBuiltIn } from "../../api/messages";
import { entryNamed, namingFault, type ActivitySettings, type Document } from "./document";

export interface ItemDraft {
  name: string;
  /** Every name that it has had, today's last. Empty for a new one. */
  known: string[];
  type: string;
  isKey: boolean;
  takesFirst: boolean;
  removed: boolean;
}

export interface ActivityDraft {
  name: string;
  known: string[];
  settings: typeof USUAL;
  items: ItemDraft[];
}

const USUAL = {
  description: "",
  ids: "exact",
  zone: "none",
  reuse_after: "30 days",
  online_window: "6 months",
  keep: "forever",
};

export const newItem = (type: string, name = ""): ItemDraft => ({
  name,
  known: [],
  type,
  isKey: false,
  takesFirst: false,
  removed: false,
});

export function activityDraft([name, stored]: [string, ActivitySettings] = ["", {}]): ActivityDraft {
  const { items = {}, keys = [], was = [] } = stored;
  const settings = Object.entries(USUAL).map(([key, usual]) => [key, stored[key as keyof typeof USUAL] ?? usual]);
  const drafts = Object.entries(items).map(([name, item]) => {
    const { type, take, was = [], removed = false } = typeof item === "string" ? { type: item } : item;
    return { name, known: [...was, name], type, isKey: keys.includes(name), takesFirst: take === "first", removed };
  });
  return {
    name,
    known: name ? [...was, name] : [],
    settings: Object.fromEntries(settings) as typeof USUAL,
    items: name ? drafts : [newItem("milestone", "Received")],
  };
}

const formerNames = ({ name, known }: { name: string; known: string[] }) => {
  const was = known.filter((other) => other !== name.trim());
  return was.length > 0 ? was : undefined;
};

export function activityFault(draft: ActivityDraft, { activities = {} }: Document): string | undefined {
  if (!draft.name.trim()) return "Give the activity a name.";
  if (isBuiltIn(draft.name.trim())) return "A built-in activity has this name. Choose another.";
  const others = Object.entries(activities).filter(([name]) => name !== draft.known.at(-1));
  const namesake = others.find(([name, { was = [] }]) =>
    [name, ...was].some((own) => sameName(own, draft.name.trim())),
  );
  if (namesake) return `The activity ${namesake[0]} has, or had, this name. Choose another.`;
  return namingFault(
    "item",
    draft.items.map((item) => item.name),
  );
}

/** The whole activity, so that the file can stand alone. It states a usual setting only to undo another. */
export function activityFile(draft: ActivityDraft, { activities }: Document): object {
  const before = activityDraft(entryNamed(activities, draft.known.at(-1) ?? ""));
  const settings = Object.entries(draft.settings).filter(([key, value]) =>
    [value, before.settings[key as keyof typeof USUAL]].some((it) => it !== USUAL[key as keyof typeof USUAL]),
  );
  const items = draft.items.map((item) => {
    const tookFirst = before.items.some((old) => old.takesFirst && item.known.includes(old.name));
    const extras = {
      take: item.takesFirst ? "first" : tookFirst ? "last" : undefined,
      was: formerNames(item),
      removed: item.removed || undefined,
    };
    return [
      item.name.trim(),
      Object.values(extras).some(Boolean) ? { type: item.type, ...extras } : item.type,
    ] as const;
  });
  const keys = draft.items.filter((item) => item.isKey).map((item) => item.name.trim());
  return {
    activities: {
      [draft.name.trim()]: {
        was: formerNames(draft),
        ...Object.fromEntries(settings),
        keys,
        items: Object.fromEntries(items),
      },
    },
  };
}
