import { EyeOff } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { useMay } from "../api/me";
import { useActivities, useViews } from "../api/queries";
import { scopeParams, subjectParams, type Subject } from "../lib/links";
import { here, jsonParam, useParams, useUrl, withQuery, type Params } from "../lib/router";
import type { Members } from "../api/types";
import { Page, Tabs } from "../ui/layout";
import { Link } from "../ui/Link";
import { Empty, Failure, Loading } from "../ui/states";
import type { Catalog } from "./catalog";
import { useScope } from "./scope";
import { useCatalog } from "./subjects";

const TABS = [
  ["/dashboard", "Dashboard"],
  ["/search", "Instances"],
  ["/pivot", "Pivot"],
  ["/map", "Process map"],
] as const;

/** What each tab of each subject was last set to, apart from its filters. */
const arrangements = new Map<string, Params>();
const ARRANGING = ["column", "sort", "row", "across", "measure", "chart", "plot", "order", "by", "detail"];

/** Gives its child what the subject in the address offers. */
export function WithCatalog({ children }: { children: (catalog: Catalog) => ReactNode }) {
  const params = useParams();
  const [activities, views] = [useActivities(), useViews()];
  const [view, activity] = [params.get("view"), params.get("activity")];
  const [catalog, may] = [useCatalog({ view, activity }), useMay()];
  if (!activities.data || !views.data) {
    const failed = [activities, views].find((query) => query.error);
    return (
      <div className="page">
        {failed?.error ? <Failure error={failed.error} retry={failed.refetch} /> : <Loading />}
      </div>
    );
  }
  if (catalog) return children(catalog);
  return (
    <Page title={view ?? (activity || "Nothing chosen")}>
      <Empty icon={EyeOff} title="There is nothing to show under this name">
        <p>
          The view or activity may have been removed, {!may.readAll && "you may have no right to read it, "}or the view
          shows no such activity.
        </p>
        {may.design && <Link to="/designer">See what is defined</Link>}
      </Empty>
    </Page>
  );
}

interface Props {
  subject: Subject;
  actions?: ReactNode;
  fills?: boolean;
  children: ReactNode;
}

/** The frame of the pages about one subject. Its filters go along from tab to tab. */
export function SubjectPage({ subject, actions, fills, children }: Props) {
  const { pathname, searchParams } = useUrl();
  const scope = useScope();
  const siblings = useViews().data?.views.find((it) => it.name === subject.view)?.activities ?? [];
  const saved = searchParams.get("saved");
  const slices = { ...scope.slices, ...jsonParam<Members>(searchParams, "cell") };
  const keyOf = (path: string) => JSON.stringify([path, subject.view, subject.activity]);
  useEffect(() => {
    const given = ARRANGING.filter((name) => searchParams.has(name));
    arrangements.set(keyOf(pathname), Object.fromEntries(given.map((name) => [name, searchParams.getAll(name)])));
  });
  const tabs = TABS.map(([path, label]) => ({
    label,
    current: path === pathname,
    to:
      path === pathname
        ? here({})
        : withQuery(path, {
            ...subjectParams(subject),
            ...arrangements.get(keyOf(path)),
            ...(path !== "/dashboard" && scopeParams({ ...scope, slices, now: undefined })),
          }),
  }));
  const ofActivities = siblings.map(({ name }) => ({
    label: name,
    current: name === subject.activity,
    to: withQuery(pathname, { view: subject.view, activity: name }),
  }));
  const badge = (
    <>
      {ofActivities.length > 0 && pathname !== "/dashboard" && (
        <Tabs label="Activities" look="segments" tabs={ofActivities} />
      )}
      {saved && <span className="quiet">{saved}</span>}
    </>
  );
  return (
    <Page
      title={subject.view ?? subject.activity}
      trail={subject.view ? "View" : "Activity"}
      badge={badge}
      actions={actions}
      shape={fills ? "fill" : undefined}
    >
      <Tabs label="Ways to look" tabs={tabs} />
      {children}
    </Page>
  );
}
