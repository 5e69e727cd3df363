import { LayoutDashboard, PencilRuler, Trash2 } from "lucide-react";
import { useMemo } from "react";
import { findActivity, type Catalog } from "../analysis/catalog";
import { describe } from "../analysis/conditions";
import { sliceText } from "../analysis/MemberMenu";
import { belongsTo } from "../analysis/SaveButton";
import { conditionsOf } from "../analysis/scope";
import { SubjectPage, WithCatalog } from "../analysis/SubjectPage";
import { useCatalog } from "../analysis/subjects";
import { call } from "../api/client";
import { useMay } from "../api/me";
import { useActivities, useSaved, useViews } from "../api/queries";
import type { Saved } from "../api/types";
import { savedLink, subjectParams } from "../lib/links";
import { withQuery } from "../lib/router";
import { Dialog, Opener } from "../ui/actions";
import { LiveBadge } from "../ui/bits";
import { Card } from "../ui/layout";
import { Link } from "../ui/Link";
import { Empty, Loaded } from "../ui/states";
import { PivotChart, useChartsSoon } from "./pivot/PivotChart";
import { PivotTable } from "./pivot/PivotTable";
import { toPlot } from "./pivot/plot";
import { Remarks } from "./pivot/Remarks";
import { usePivot } from "./pivot/usePivot";

function DeleteButton({ saved: { number, shared, content } }: { saved: Saved }) {
  if (!useMay().readAll && shared) return null;
  return (
    <Opener className="icon-button" aria-label={`Delete ${content.name}`} title="Delete" face={<Trash2 />}>
      {(close) => (
        <Dialog
          title={`Delete “${content.name}”?`}
          confirm="Delete"
          danger
          action={() => call(`/saved/${number}/delete`, {})}
          close={close}
        >
          <p>{shared && "It goes for everyone. "}No instance is affected.</p>
        </Dialog>
      )}
    </Opener>
  );
}

function Handling({ saved }: { saved: Saved }) {
  return (
    <span className="row">
      {!saved.shared && <span className="badge">Only you</span>}
      {saved.saved_at ? (
        <DeleteButton saved={saved} />
      ) : (
        <span className="badge" title="It is deployed with the view, and changes only with it">
          Part of the view
        </span>
      )}
    </span>
  );
}

function Tile({ saved }: { saved: Saved }) {
  const { content } = saved;
  useChartsSoon();
  const catalog = useCatalog(content);
  const { query, drillThrough } = usePivot(content, content.pivot ?? {});
  const cross = query.data?.cross;
  const scope = content.pivot?.scope ?? {};
  const conditions = [
    ...Object.entries(scope.slices ?? {}).map(([level, members]) => sliceText(level, members)),
    ...(catalog ? conditionsOf(scope).map((filter) => describe(catalog, filter)) : []),
  ];
  const plot = useMemo(() => (cross && content.chart !== "table" ? toPlot(cross) : undefined), [cross, content.chart]);
  return (
    <Card
      title={
        <Link className="plain" to={savedLink(content)}>
          {content.name}
        </Link>
      }
      actions={<Handling saved={saved} />}
    >
      {conditions.length > 0 && <p className="quiet small subtitle">{conditions.join(" · ")}</p>}
      <Loaded query={query}>
        {({ reply, cross }) => (
          <>
            {plot && catalog ? (
              <PivotChart catalog={catalog} plot={plot} kind={content.chart ?? "bars"} cellLink={drillThrough} />
            ) : (
              <PivotTable cross={cross} cellLink={drillThrough} />
            )}
            <Remarks
              reply={reply}
              activity={content.activity}
              zone={content.pivot?.scope?.zone ?? catalog?.zone ?? ""}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Dashboard({ catalog: { subject } }: { catalog: Catalog }) {
  const [saved, may] = [useSaved(), useMay()];
  const [activities, views] = [useActivities().data, useViews().data];
  const owner = subject.view ? { view: subject.view } : subject;
  const about = subject.view
    ? views?.views.find((it) => it.name === subject.view)
    : activities && findActivity(activities, subject.activity);
  const actions = (
    <>
      <LiveBadge />
      {may.design && (
        <Link className="button" to={withQuery("/designer", { ...owner })}>
          <PencilRuler /> Edit in the designer
        </Link>
      )}
    </>
  );
  return (
    <SubjectPage subject={subject} actions={actions}>
      {about?.description && <p className="quiet">{about.description}</p>}
      <Loaded query={saved}>
        {(list) => {
          const own = list.saved.filter((it) => belongsTo(it, owner));
          const [tiles, searches] = [own.filter((it) => it.content.pivot), own.filter((it) => it.content.search)];
          return (
            <>
              <div className="tiles">
                {tiles.map((it) => (
                  <Tile key={it.number} saved={it} />
                ))}
              </div>
              {tiles.length === 0 && (
                <Empty icon={LayoutDashboard} title="This dashboard is empty">
                  {may.keep && <p>Arrange a pivot and choose “Save to dashboard”. It then stays up to date here.</p>}
                  <Link className="button primary" to={withQuery("/pivot", subjectParams(subject))}>
                    Make a pivot
                  </Link>
                </Empty>
              )}
              {searches.length > 0 && (
                <Card title="Saved searches">
                  <ul className="list">
                    {searches.map((it) => (
                      <li key={it.number} className="row apart">
                        <span>
                          <Link to={savedLink(it.content)}>{it.content.name}</Link>{" "}
                          <span className="quiet">in {it.content.activity}</span>
                        </span>
                        <Handling saved={it} />
                      </li>
                    ))}
                  </ul>
                </Card>
              )}
            </>
          );
        }}
      </Loaded>
    </SubjectPage>
  );
}

export function DashboardPage() {
  return <WithCatalog>{(catalog) => <Dashboard catalog={catalog} />}</WithCatalog>;
}
