import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Waypoints } from "lucide-react";
import { routeOf, scopeToSend, type Catalog } from "../../analysis/catalog";
import { narrowed, useScope } from "../../analysis/scope";
import { ScopeBar } from "../../analysis/ScopeBar";
import { SubjectPage, WithCatalog } from "../../analysis/SubjectPage";
import { live } from "../../api/queries";
import type { Filter, ProcessMap } from "../../api/types";
import { counted, number, percent, span } from "../../lib/format";
import { hasStatus, searchLink } from "../../lib/links";
import { here, navigate, useParams } from "../../lib/router";
import { LiveBadge } from "../../ui/bits";
import { Card, Tabs } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Empty, Loaded } from "../../ui/states";
import { OrphansLeftOut } from "../pivot/Remarks";
import { Diagram, path } from "./Diagram";
import { MOST_EDGES, MOST_STEPS, rankArcs, type Arc } from "./graph";
import "./map.css";

/** Unless asked otherwise, the map has this many arcs beyond those that it needs. */
const USUAL_EXTRA_ARCS = 4;
const LISTED_STEPS = 12;

interface Props {
  map: ProcessMap;
  linkTo: (...filters: Filter[]) => string;
}

function Waiting({ map, linkTo }: Props) {
  if (map.waiting.length === 0) return null;
  return (
    <Card title="Waiting now">
      <ul className="list">
        {map.waiting.map(({ step, count, mean_seconds, longest_seconds }) => (
          <li key={step ?? ""}>
            <Link
              className="row apart unbroken plain"
              to={linkTo(step ? path("ends-with", step) : path("="), hasStatus("active"))}
            >
              <span>{step ? `At ${step}` : "Before any milestone"}</span>
              <strong>{number(count)}</strong>
            </Link>
            <span className="quiet small">
              {span(mean_seconds)} on average, {span(longest_seconds)} at most
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Paths({ map, linkTo }: Props) {
  return (
    <Card title="Commonest paths" actions={<span className="quiet small">of {number(map.path_count)}</span>}>
      <ol className="list">
        {map.paths.map(({ steps, count, active }) => (
          <li key={steps.join("\n")}>
            <Link className="plain" to={linkTo(path("=", ...steps))}>
              {steps.slice(0, LISTED_STEPS).join(" → ") || "No milestone"}
              {steps.length > LISTED_STEPS && ` → ${number(steps.length - LISTED_STEPS)} more`}
            </Link>
            <div className="share">
              <span style={{ width: `${(100 * count) / map.instances}%` }} />
            </div>
            <span className="quiet small">
              {percent(count / map.instances)} · {counted(count, "instance")}
              {active > 0 && (active === count ? ", all active" : `, ${number(active)} active`)}
            </span>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Detail({ all, shown, needed }: { all: Arc[]; shown: number; needed: number }) {
  if (all.length === needed) return null;
  return (
    <label className="row unbroken quiet">
      <span>
        {number(shown)} of {number(all.length)} connections
      </span>
      <input
        type="range"
        min={needed}
        max={Math.min(all.length, MOST_EDGES)}
        value={shown}
        onChange={(event) => navigate(here({ detail: event.target.value }), { replace: true })}
      />
    </label>
  );
}

function MapOf({ catalog }: { catalog: Catalog }) {
  const [params, scope, { subject }] = [useParams(), useScope(), catalog];
  const sent = scopeToSend(subject, scope);
  const query = useQuery({ ...live<ProcessMap>(routeOf(subject, "map"), sent), placeholderData: keepPreviousData });
  const by = params.get("by") === "wait" ? "wait" : "frequency";
  const emphases = [
    { label: "Frequency", to: here({ by: null }), current: by === "frequency" },
    { label: "Waiting time", to: here({ by: "wait" }), current: by === "wait" },
  ];
  const linkTo = (...filters: Filter[]) =>
    searchLink(subject, { ...narrowed(sent, ...filters), now: query.data?.now }, {});
  const { arcs, needed } = query.data ? rankArcs(query.data) : { arcs: [], needed: 0 };
  const shown = Math.min(
    arcs.length,
    MOST_EDGES,
    Math.max(needed, Number(params.get("detail")) || needed + USUAL_EXTRA_ARCS),
  );
  return (
    <SubjectPage subject={subject} actions={<LiveBadge />} fills>
      <div className="row apart">
        <ScopeBar catalog={catalog} />
        <div className="row">
          <Detail all={arcs} shown={shown} needed={needed} />
          <Tabs label="Show by" look="segments" tabs={emphases} />
        </div>
      </div>
      <Loaded query={query}>
        {(map) => {
          const remarks = (
            <p className="quiet small">
              Mapped: {counted(map.instances, "instance")}.
              <OrphansLeftOut count={map.orphans} activity={subject.activity} />
              {map.steps.length > MOST_STEPS &&
                ` Drawn: the ${MOST_STEPS} commonest of ${number(map.steps.length)} milestones.`}
              {by === "wait" &&
                ` Waits are medians${map.relative_error ? `, within ${percent(map.relative_error)}` : ""}.`}
            </p>
          );
          if (arcs.length === 0)
            return (
              <Empty icon={Waypoints} title="No milestone has been passed here">
                {remarks}
              </Empty>
            );
          return (
            <div className={`map ${query.isPlaceholderData ? "outdated" : ""}`} aria-busy={query.isPlaceholderData}>
              <div className="stack tight">
                <Diagram map={map} arcs={arcs.slice(0, shown)} by={by} linkTo={linkTo} />
                {remarks}
              </div>
              <div className="stack beside">
                <Waiting map={map} linkTo={linkTo} />
                <Paths map={map} linkTo={linkTo} />
              </div>
            </div>
          );
        }}
      </Loaded>
    </SubjectPage>
  );
}

export default function MapPage() {
  return <WithCatalog>{(catalog) => <MapOf catalog={catalog} />}</WithCatalog>;
}
