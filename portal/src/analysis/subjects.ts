// What the signed-in user can look at.

import { useMemo } from "react";
import { useMay } from "../api/me";
import { useActivities, useViews } from "../api/queries";
import type { Subject } from "../lib/links";
import { catalogOf, sameName, type Catalog } from "./catalog";

/** Each view's activities, and then the whole ones for those who may read them. */
export function useSubjects(): Subject[] {
  const [activities, views, { readAll }] = [useActivities().data, useViews().data, useMay()];
  return [
    ...(views?.views ?? []).flatMap((view) => view.activities.map(({ name }) => ({ view: view.name, activity: name }))),
    ...((readAll && activities?.activities) || []).map(({ name }) => ({ activity: name })),
  ];
}

/**
 * A view alone means its first activity. Someone who may not read a whole activity gets it through the first of their
 * views that shows it.
 */
export function useCatalog({
  view,
  activity,
}: {
  view?: string | null;
  activity?: string | null;
}): Catalog | undefined {
  const [activities, views, { readAll }] = [useActivities().data, useViews().data, useMay()];
  return useMemo(() => {
    if (!activities || !views) return undefined;
    const first = views.views.find(({ name }) => sameName(name, view ?? ""))?.activities[0]?.name ?? "";
    const candidates = view || readAll ? [view] : views.views.map(({ name }) => name);
    return candidates.map((view) => catalogOf({ view, activity: activity ?? first }, activities, views)).find(Boolean);
  }, [view, activity, readAll, activities, views]);
}
