import { sameName } from "../../analysis/catalog";
import { entryNamed, REMOVED, type Document } from "../designer/document";
import { listOf, withoutBlanks, type Profile } from "./profile";

export interface ProfileDraft {
  name: string;
  profile: Profile;
  /** Prefixes that samples brought, and that are not deployed yet. */
  namespaces: Record<string, string>;
}

export function profileDraft(stored: [string, Profile] | undefined, activity?: string): ProfileDraft {
  const [name, profile] = stored ?? ["", { activity }];
  // A draft is kept as JSON. A number too long for that goes as text, which items take.
  const text = JSON.stringify(profile, (_, value: unknown) => (typeof value === "bigint" ? String(value) : value));
  return { name, profile: JSON.parse(text) as Profile, namespaces: {} };
}

export function nameFault(
  { name }: ProfileDraft,
  storedName: string | undefined,
  { profiles }: Document,
): string | undefined {
  if (!name.trim()) return "Give the profile a name.";
  const [namesake] = entryNamed(profiles, name.trim()) ?? [];
  return namesake !== undefined && namesake !== storedName
    ? `The profile ${namesake} has this name. Choose another.`
    : undefined;
}

export function contentFault({ profile }: ProfileDraft): string | undefined {
  if (!profile.activity) return "Choose the activity that it fills.";
  if (withoutBlanks(profile.id) === undefined)
    return "Say where the ID comes from: choose a sample, and click the value in it.";
  if (listOf(profile.related).some(({ id }) => withoutBlanks(id) === undefined))
    return "Say where the related instance's ID comes from.";
}

/** `replaced` is the deployed profile that the draft began as. */
export function profileFile({ name, profile, namespaces }: ProfileDraft, replaced?: string): object {
  const content = withoutBlanks(profile);
  const paths = JSON.stringify(content ?? "");
  const used = Object.entries(namespaces).filter(([prefix]) => paths.includes(`${prefix}:`));
  const isRenamed = replaced !== undefined && !sameName(replaced, name.trim());
  return {
    namespaces: used.length > 0 ? Object.fromEntries(used) : undefined,
    profiles: { ...(isRenamed && { [replaced]: REMOVED }), [name.trim()]: content },
  };
}
