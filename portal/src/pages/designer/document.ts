// The definitions as the server exports them, and as a deployed file has them.

import { useQuery } from "@tanstack/react-query";
import { parse } from "smol-toml";
import { sameName } from "../../analysis/catalog";
import { request } from "../../api/client";
import type { Profile } from "../profiles/profile";

type Named<T> = Record<string, T>;

export interface ItemSettings {
  type: string;
  take?: string;
  was?: string[];
  removed?: boolean;
}

export interface ActivitySettings {
  description?: string;
  keys?: string[];
  ids?: string;
  zone?: string;
  reuse_after?: string;
  online_window?: string;
  keep?: string;
  was?: string[];
  removed?: boolean;
  items?: Named<string | ItemSettings>;
}

export interface Duration {
  from: string;
  to?: string;
  unit: string;
  so_far?: boolean;
  calendar?: string;
}

export interface Range {
  name: string;
  from?: number | bigint;
  to?: number | bigint;
}

export interface Stage {
  name: string;
  at?: string;
  stages?: Stage[];
}

export interface Dimension {
  items?: string[];
  time?: string;
  levels?: string[];
  number?: string;
  ranges?: Range[];
  progress?: Stage[];
}

/** A pivot that is part of a view. */
export interface Layout {
  dimensions?: string[];
  across?: string[];
  measures?: string[];
  window?: string;
}

export interface FacetSettings {
  show?: string[];
  rows?: string;
  aliases?: Named<string>;
  groups?: Named<string[]>;
  durations?: Named<Duration>;
  dimensions?: Named<Dimension>;
  measures?: Named<string>;
  layouts?: Named<Layout>;
  aggregations?: Named<Layout>;
  bam_name?: string;
  bam_cubes?: string[];
}

export interface ViewSettings {
  description?: string;
  zone?: string;
  activities?: Named<FacetSettings>;
}

export interface Document {
  activities?: Named<ActivitySettings>;
  views?: Named<ViewSettings>;
  calendars?: Named<object>;
  namespaces?: Named<string>;
  profiles?: Named<Profile>;
}

export const REMOVED = { removed: true };

export function useDocument() {
  return useQuery({
    queryKey: ["/definitions"],
    async queryFn({ signal }) {
      const text = await (await request("/definitions", undefined, signal)).text();
      const document: Document = parse(text, { integersAsBigInt: "asNeeded" });
      return { text, document };
    },
  });
}

export const entryNamed = <T>(all: Named<T> | undefined, name: string): [string, T] | undefined =>
  Object.entries(all ?? {}).find(([own]) => sameName(own, name));

/** What keeps these names from being a table's keys. Two of one name would silently become one. */
export function namingFault(what: string, names: string[]): string | undefined {
  if (names.some((name) => !name.trim())) return `Give each ${what} a name.`;
  const twice = names.find((name, index) => names.slice(0, index).some((other) => sameName(other.trim(), name.trim())));
  return twice && `“${twice}” names more than one ${what}. Capitals make no difference.`;
}
