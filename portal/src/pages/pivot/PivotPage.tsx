import { Pause, Play, SearchX } from "lucide-react";
import { useMemo, type ReactNode } from "react";
import { labelOf, levelBelow, levelsOf, withoutOpenSlices, type Catalog } from "../../analysis/catalog";
import { SaveButton } from "../../analysis/SaveButton";
import { useScope } from "../../analysis/scope";
import { SubjectPage, WithCatalog } from "../../analysis/SubjectPage";
import type { Chart, Members } from "../../api/types";
import { asJson, change, here, jsonParam, navigate, textParam, useParams } from "../../lib/router";
import { LiveBadge } from "../../ui/bits";
import { ExportMenu } from "../../ui/ExportMenu";
import { Select } from "../../ui/inputs";
import { Card, Tabs } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Menu, type Choice } from "../../ui/Menu";
import { Popover } from "../../ui/Popover";
import { Empty, Loaded, Notice } from "../../ui/states";
import { AlertMe, figureAlertLink } from "../alerts/AlertMe";
import { membersOf, type Cross, type Line } from "./cross";
import { readLayout, setLayout, type Layout } from "./layout";
import { addsUp, PivotChart, useChartsSoon } from "./PivotChart";
import { PivotTable, type AxisName, type Order } from "./PivotTable";
import { toPlot } from "./plot";
import { Remarks } from "./Remarks";
import { usePivot } from "./usePivot";
import { Zones } from "./Zones";

const CHARTS: [Chart, string][] = [
  ["bars", "Bars"],
  ["stacked", "Stacked"],
  ["lines", "Lines"],
  ["table", "No chart"],
];

const SLIM_COLUMNS = 3;

interface Shown {
  catalog: Catalog;
  layout: Layout;
  cross: Cross;
  cellLink: (cell: Members) => string;
}

/** Drilling down keeps one member, and puts another level in its level's place. */
function drillChoices(
  { catalog, layout, cross, cellLink }: Shown,
  axis: AxisName,
  line: Line,
  depth: number,
): Choice[] {
  const names = (of: AxisName) => cross[of].levels.map(({ name }) => name);
  const members = membersOf(cross[axis], line.members.slice(0, depth + 1));
  const kept = { ...layout, down: names("down"), across: names("across"), slices: { ...layout.slices, ...members } };
  const used = [...kept.down, ...kept.across];
  const below = levelBelow(catalog, names(axis)[depth] ?? "");
  const others = levelsOf(catalog)
    .map(({ name }) => name)
    .filter((name) => name !== below);
  return [
    { label: "Show its instances", pick: () => navigate(cellLink(members)) },
    { label: "Keep only this", pick: () => setLayout(kept) },
    ...[...(below ? [below] : []), ...others]
      .filter((name) => !used.includes(name))
      .map((name) => ({
        label: labelOf(name),
        group: "Drill down by",
        pick: () => setLayout({ ...kept, [axis]: kept[axis].with(depth, name) }),
      })),
  ];
}

function ChartCard({ catalog, cross, cellLink, chart }: Shown & { chart: Chart }) {
  const plotted = textParam(useParams(), "plot");
  const plot = useMemo(() => toPlot(cross, plotted), [cross, plotted]);
  if (!plot) return null;
  const kinds = CHARTS.filter(([kind]) => kind !== "stacked" || addsUp(catalog, plot.measure.name));
  const options = cross.measures
    .filter(({ type }) => type !== "timestamp")
    .map(({ name }) => [name, labelOf(name)] as const);
  const actions = (
    <>
      {options.length > 1 && chart !== "table" && (
        <Select
          aria-label="Measure to draw"
          options={options}
          value={plot.measure.name}
          set={(name) => change({ plot: name })}
        />
      )}
      <Tabs
        label="Kind of chart"
        look="segments"
        tabs={kinds.map(([kind, label]) => ({ label, to: here({ chart: kind }), current: kind === chart }))}
      />
    </>
  );
  return (
    <Card title={plot.title} actions={actions}>
      {chart !== "table" && <PivotChart catalog={catalog} plot={plot} kind={chart} cellLink={cellLink} />}
    </Card>
  );
}

function TableCard({ children, ...shown }: Shown & { children: ReactNode }) {
  const [params, scope] = [useParams(), useScope()];
  const [order, isPicking] = [jsonParam<Order>(params, "order"), params.has("alert")];
  const member = (axis: AxisName, line: Line, depth: number) => (
    <Popover className="member" title={line.texts[depth]} face={line.texts[depth]}>
      {(close) => <Menu choices={drillChoices(shown, axis, line, depth)} close={close} />}
    </Popover>
  );
  return (
    <Card
      title="Table"
      actions={!isPicking && <span className="quiet small">A name drills down. A figure lists its instances.</span>}
    >
      {isPicking && (
        <Notice
          tone="info"
          action={
            <Link className="button" to={here({ alert: null })}>
              Cancel
            </Link>
          }
        >
          Choose the figure to watch.
        </Notice>
      )}
      <div className={`stack ${isPicking ? "picking" : ""}`}>
        <PivotTable
          {...shown}
          cellLink={isPicking ? figureAlertLink(shown.catalog.subject, scope) : shown.cellLink}
          member={member}
          order={order}
          orderLink={(next) => here({ order: asJson(next) })}
        />
      </div>
      {children}
    </Card>
  );
}

function PivotOf({ catalog }: { catalog: Catalog }) {
  const [params, scope, { subject }] = [useParams(), useScope(), catalog];
  useChartsSoon();
  const layout = readLayout(params, catalog, scope.slices);
  const chart = CHARTS.find(([kind]) => kind === params.get("chart"))?.[0] ?? "bars";
  const isLive = !params.has("paused");
  const pivot = { dimensions: layout.down, across: layout.across, measures: layout.measures, scope };
  const { query, path, request, drillThrough } = usePivot(subject, pivot, isLive);
  // A tile draws its first measure.
  const measures = layout.measures.toSorted(
    (a, b) => Number(b === params.get("plot")) - Number(a === params.get("plot")),
  );
  const actions = (
    <>
      <LiveBadge on={isLive} />
      <button
        className="icon-button"
        aria-label={isLive ? "Pause" : "Resume"}
        title={isLive ? "Pause" : "Resume"}
        onClick={() => change({ paused: isLive ? "1" : null })}
      >
        {isLive ? <Pause /> : <Play />}
      </button>
      <AlertMe to={here({ alert: "1" })} />
      <SaveButton
        content={{
          ...subject,
          chart,
          pivot: { ...pivot, measures, scope: withoutOpenSlices({ ...scope, now: undefined }) },
        }}
      />
      <ExportMenu name={`${subject.activity} pivot`} path={path} query={{ ...subject, pivot: request }} />
    </>
  );
  return (
    <SubjectPage subject={subject} actions={actions}>
      <Zones catalog={catalog} layout={layout} />
      <Loaded query={query}>
        {({ reply, cross }) => {
          const shown = { catalog, layout, cross, cellLink: drillThrough };
          const remarks = <Remarks reply={reply} activity={subject.activity} zone={scope.zone ?? catalog.zone} />;
          // While a figure is being chosen, the chart must not push the table out of sight.
          const hasChart = !params.has("alert");
          const isSlim =
            hasChart &&
            chart !== "table" &&
            cross.down.levels.length > 0 &&
            cross.down.levels.length + cross.across.lines.length * cross.measures.length <= SLIM_COLUMNS;
          if (reply.instances === 0)
            return (
              <Empty icon={SearchX} title="No instance to count">
                {remarks}
              </Empty>
            );
          return (
            <div
              className={`stack ${isSlim ? "slim" : ""} ${query.isPlaceholderData ? "outdated" : ""}`}
              aria-busy={query.isPlaceholderData}
              inert={query.isPlaceholderData}
            >
              {hasChart && <ChartCard {...shown} chart={chart} />}
              <TableCard {...shown}>{remarks}</TableCard>
            </div>
          );
        }}
      </Loaded>
    </SubjectPage>
  );
}

export function PivotPage() {
  return <WithCatalog>{(catalog) => <PivotOf catalog={catalog} />}</WithCatalog>;
}
