import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { hasStatus } from "../../api/client";
import { useMay } from "../../api/me";
import { flowOf, recordsOfService } from "../../api/messages";
import type { Flow } from "../../api/types";
import { counted, number } from "../../lib/format";
import { findLink, instanceLink } from "../../lib/links";
import { here, offsetParam, useParams } from "../../lib/router";
import { StatusBadge } from "../../ui/bits";
import { Card, Page, Tabs } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { ListCard } from "../../ui/ListCard";
import { Pager } from "../../ui/Pager";
import { Empty, Loaded, Notice } from "../../ui/states";
import { RejectsMentioning } from "../find/Assurance";
import { FailedHops } from "../messages/FailedHops";
import { NoBodies } from "../messages/NoBodies";
import { Bodies } from "./Bodies";
import { asTracked, chosenBodies, serviceChoice, usualBody, usualService } from "./choice";
import "./flow.css";
import { FlowGraph } from "./FlowGraph";
import { ServiceList } from "./ServiceList";
import { RECORDS_AT_ONCE, ServicePanel } from "./ServicePanel";

const PAGE_SERVICES = 1000;
const DRAWN_SERVICES = 100;

function NearestGraph(props: { asked: string; chosen?: string; shown: string[] }) {
  return (
    <>
      <Notice tone="info">
        The graph has only the nearest {DRAWN_SERVICES} service instances, and the list has all. The flow of a single
        message further on may be smaller.
      </Notice>
      <Loaded query={useQuery(flowOf(props.asked, 0, DRAWN_SERVICES))}>
        {({ services }) => <FlowGraph {...props} services={services} />}
      </Loaded>
    </>
  );
}

function FlowOf({
  id,
  offset,
  flow: { services, instances, next_offset },
}: {
  id: string;
  offset: number;
  flow: Flow;
}) {
  const [params, { readBodies }] = [useParams(), useMay()];
  const chosen = params.get("service") ?? usualService(services, id)?.instance;
  const recordsOffset = offsetParam(params, "records");
  const records = useQuery({
    ...recordsOfService(chosen ?? "", recordsOffset, RECORDS_AT_ONCE),
    enabled: chosen !== undefined,
  });
  const [named, other] = chosenBodies(params);
  const own = records.data?.records ?? [];
  const body = named ? asTracked(named, own) : usualBody(own, id);
  const summary = services.find((it) => it.instance === chosen);
  const isPaged = offset > 0 || !!next_offset;
  const isLarge = isPaged || services.length > DRAWN_SERVICES;
  const look = params.get("as") ?? (isLarge ? "list" : "graph");
  const failed = services.filter((it) => it.state === "failed");
  const graph = { asked: id, chosen, shown: [body, other].flatMap((it) => it?.id ?? []) };
  const tabs = [
    { label: "Graph", current: look === "graph", to: here({ as: "graph" }) },
    { label: "List", current: look !== "graph", to: here({ as: "list" }) },
  ];
  return (
    <>
      <FailedHops
        hops={failed.map((it) => ({ ...it, at: it.ended_at ?? it.started_at, to: serviceChoice(it.instance) }))}
      />
      <div className="flow">
        <div className="stack tight">
          <div className="row apart">
            <Tabs label="Ways to look" look="segments" tabs={tabs} />
            <div className="row">
              <span className="quiet">
                {isPaged
                  ? `Service instances ${number(offset + 1)}–${number(offset + services.length)}, by nearness`
                  : counted(services.length, "service instance")}
                , {failed.length > 0 ? number(failed.length) : "none"} {isPaged && "of these "}failed
              </span>
              <Pager offset={offset} size={PAGE_SERVICES} next={next_offset} />
            </div>
          </div>
          {look !== "graph" ? (
            <ServiceList services={services} chosen={chosen} />
          ) : isLarge ? (
            <NearestGraph {...graph} />
          ) : (
            <FlowGraph {...graph} services={services} />
          )}
        </div>
        {body &&
          (readBodies ? (
            <Bodies shown={body} other={other} services={services} chosen={chosen} />
          ) : (
            <Card title="Body">
              <NoBodies>An admin can give you that right.</NoBodies>
            </Card>
          ))}
        <div className="stack beside">
          <ListCard title="Part of" entries={instances}>
            {(it) => (
              <>
                <Link to={instanceLink(it.activity, it.id, it.first_at)}>
                  {it.activity} {it.id}
                </Link>
                <StatusBadge status={it.status} />
              </>
            )}
          </ListCard>
          {chosen !== undefined && (
            <Loaded query={records}>
              {(page) => <ServicePanel instance={chosen} summary={summary} page={page} offset={recordsOffset} />}
            </Loaded>
          )}
        </div>
      </div>
    </>
  );
}

export default function FlowPage() {
  const params = useParams();
  const [id, offset, foundBy] = [params.get("id") ?? "", offsetParam(params), params.get("q")];
  const query = useQuery({
    ...flowOf(id, offset, PAGE_SERVICES),
    placeholderData: keepPreviousData,
    enabled: id !== "",
  });
  const isUnknown = id === "" || hasStatus(query.error, 404) || (offset === 0 && query.data?.services.length === 0);
  const trail = (
    <div className="row">
      <Link to="/messages">Messages</Link>
      {foundBy && <Link to={findLink(foundBy)}>All matches of “{foundBy}”</Link>}
    </div>
  );
  return (
    <Page title={id ? `Flow of ${id}` : "Nothing chosen"} trail={trail}>
      {isUnknown ? (
        <>
          <Empty icon={SearchX} title="No message, service instance or trace has this ID">
            <p>It may not have been reported yet, its service may keep no events, or it may have been purged.</p>
            {id.trim() && <Link to={findLink(id)}>Search everything for it</Link>}
          </Empty>
          {id.trim() && <RejectsMentioning text={id} />}
        </>
      ) : (
        <Loaded query={query}>{(flow) => <FlowOf id={id} offset={offset} flow={flow} />}</Loaded>
      )}
    </Page>
  );
}
