import { sameName } from "../../analysis/catalog";
import { viewerZone } from "../../lib/format";
import {
  entryNamed,
  namingFault,
  REMOVED,
  type Dimension,
  type Document,
  type Duration,
  type FacetSettings,
  type Layout,
  type Stage,
  type ViewSettings,
} from "./document";

export interface Part<T> {
  name: string;
  value: T;
}

/** Its bounds are text while they are being typed. */
export interface RangeDraft {
  name: string;
  from: string;
  to: string;
}

export type DimensionDraft = Omit<Dimension, "ranges"> & { ranges?: RangeDraft[] };

export interface FacetDraft {
  activity: string;
  /** Null shows every item. */
  show: string[] | null;
  rows: string;
  aliases: Part<string>[];
  groups: Part<string[]>[];
  durations: Part<Duration>[];
  dimensions: Part<DimensionDraft>[];
  measures: Part<string>[];
  layouts: Part<Layout>[];
  aggregations: Part<Layout>[];
  bam_name?: string;
  bam_cubes?: string[];
}

export interface ViewDraft {
  name: string;
  isNew: boolean;
  description: string;
  zone: string;
  facets: FacetDraft[];
}

const KINDS = {
  aliases: "alias",
  groups: "group",
  durations: "duration",
  dimensions: "dimension",
  measures: "measure",
  layouts: "layout",
  aggregations: "aggregation",
} as const;
const KIND_NAMES = Object.keys(KINDS) as (keyof typeof KINDS)[];

const parts = <T>(named: Record<string, T> = {}): Part<T>[] =>
  Object.entries(named).map(([name, value]) => ({ name, value }));

/** In digits, a huge float would come back as an integer, which may be too large for TOML. */
const boundText = (bound?: number | bigint): string =>
  typeof bound === "number" && Math.abs(bound) > Number.MAX_SAFE_INTEGER ? bound.toExponential() : String(bound ?? "");

export function facetDraft(
  activity: string,
  stored: FacetSettings = { measures: { Instances: "count()" } },
): FacetDraft {
  const dimensions = parts(stored.dimensions).map(({ name, value }) => ({
    name,
    value: {
      ...value,
      ranges: value.ranges?.map(({ name, from, to }) => ({ name, from: boundText(from), to: boundText(to) })),
    },
  }));
  const { show = null, rows = "", aliases, groups, durations, measures, layouts, aggregations } = stored;
  return {
    activity,
    show,
    rows,
    aliases: parts(aliases),
    groups: parts(groups),
    durations: parts(durations),
    dimensions,
    measures: parts(measures),
    layouts: parts(layouts),
    aggregations: parts(aggregations),
    bam_name: stored.bam_name,
    bam_cubes: stored.bam_cubes,
  };
}

export function viewDraft(stored?: [string, ViewSettings], firstActivity?: string): ViewDraft {
  const [name, { description = "", zone = viewerZone, activities = {} }] = stored ?? ["", {}];
  const facets = Object.entries(activities).map(([activity, facet]) => facetDraft(activity, facet));
  return {
    name,
    isNew: !stored,
    description,
    zone,
    facets: !stored && firstActivity ? [facetDraft(firstActivity)] : facets,
  };
}

const stagesOpen = (stages: Stage[]): boolean =>
  stages.some(({ name, at, stages }) => !name || (stages?.length ? stagesOpen(stages) : !at));

function isOpen({ items, time, levels, number, ranges, progress }: DimensionDraft): boolean {
  if (ranges) return !number || ranges.some((range) => !range.name);
  return progress ? stagesOpen(progress) : items ? items.length === 0 : !time || !levels?.length;
}

function facetFault(facet: FacetDraft): string | undefined {
  const unfinished = [
    ...facet.aliases.filter(({ value }) => !value),
    ...facet.groups.filter(({ value }) => value.length === 0),
    ...facet.durations.filter(({ value }) => !value.from || !(value.to || value.so_far)),
    ...facet.dimensions.filter(({ value }) => isOpen(value)),
    ...facet.measures.filter(({ value }) => value.endsWith("()") && !/^\s*count\b/i.test(value)),
  ][0];
  const misnamed = KIND_NAMES.map((kind) =>
    namingFault(
      KINDS[kind],
      facet[kind].map((part) => part.name),
    ),
  ).find(Boolean);
  return misnamed ?? (unfinished && `Fill in the rest of “${unfinished.name}”.`);
}

export function viewFault(draft: ViewDraft, { views }: Document): string | undefined {
  if (!draft.name.trim()) return "Give the view a name.";
  if (draft.isNew && entryNamed(views, draft.name.trim())) return "There is a view of this name. Choose another.";
  return draft.facets.length === 0 ? "Add an activity to the view." : draft.facets.map(facetFault).find(Boolean);
}

/** What a file does not mention stays, so what has gone is named too. */
function withRemovals(kept: (readonly [string, unknown])[], before: object = {}): object | undefined {
  const gone = Object.keys(before).filter((old) => !kept.some(([name]) => sameName(name, old)));
  return kept.length + gone.length > 0
    ? Object.fromEntries([...kept, ...gone.map((name) => [name, REMOVED] as const)])
    : undefined;
}

const bound = (text: string) => (text === "" ? undefined : /^-?\d+$/.test(text) ? BigInt(text) : Number(text));

function facetFile(facet: FacetDraft, before: FacetSettings = {}): object {
  const dimensions = facet.dimensions.map(({ name, value }) => ({
    name,
    value: {
      ...value,
      ranges: value.ranges?.map(({ name, from, to }) => ({ name, from: bound(from), to: bound(to) })),
    },
  }));
  const all = { ...facet, dimensions };
  const sections = KIND_NAMES.map(
    (kind) =>
      [
        kind,
        withRemovals(
          all[kind].map(({ name, value }) => [name.trim(), value] as const),
          before[kind],
        ),
      ] as const,
  );
  return {
    show: facet.show ?? (before.show && "all"),
    rows: facet.rows.trim() || (before.rows && "all"),
    bam_name: facet.bam_name,
    bam_cubes: facet.bam_cubes,
    ...Object.fromEntries(sections),
  };
}

export function viewFile({ name, description, zone, facets }: ViewDraft, { views }: Document): object {
  const before = entryNamed(views, name.trim())?.[1].activities;
  const activities = withRemovals(
    facets.map((facet) => [facet.activity, facetFile(facet, entryNamed(before, facet.activity)?.[1])] as const),
    before,
  );
  return { views: { [name.trim()]: { description, zone, activities } } };
}
