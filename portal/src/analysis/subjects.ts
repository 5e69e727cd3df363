// What the signed-in user can look at.

import { useMemo } from "react";
import { useMay } from "../api/me";
import { useActivities, useViews } from "../api/queries";
import type { Subject } from "../lib/links";
import { catalogOf, type Catalog } from "./catalog";

/** Each view's activities, and then the whole ones for those who may read them. */
export function useSubjects(): Subject[] {
  const [activities, views, { readAll }] = [useActivities().data, useViews().data, useMay()];
  return [
    ...(views?.views ?? []).flatMap((view) => view.activities.map(({ name }) => ({ view: view.name, activity: name }))),
    ...((readAll && activities?.activities) || []).map(({ name }) => ({ activity: name })),
  ];
}

/** Someone who may not read a whole activity gets it through the first of their views that shows it. */
export function useCatalog({ view, activity }: Subject): Catalog | undefined {
  const [activities, views, { readAll }] = [useActivities().data, useViews().data, useMay()];
  return useMemo(() => {
    if (!activities || !views) return undefined;
    const candidates = view || readAll ? [view] : views.views.map(({ name }) => name);
    return candidates.map((view) => catalogOf({ view, activity }, activities, views)).find(Boolean);
  }, [view, activity, readAll, activities, views]);
}
