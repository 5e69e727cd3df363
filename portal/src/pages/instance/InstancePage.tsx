import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { findActivity, routeOf, type Catalog } from "../../analysis/catalog";
import { WithCatalog } from "../../analysis/SubjectPage";
import { useOverdue } from "../../api/alerts";
import { activityPath, hasStatus } from "../../api/client";
import { useMay } from "../../api/me";
import { isBuiltIn } from "../../api/messages";
import { live, useActivities, useStatus } from "../../api/queries";
import type { Instance, Notes, ProcessMap } from "../../api/types";
import { sentence } from "../../lib/format";
import { findLink, instanceLink, searchLink } from "../../lib/links";
import { here, navigate, offsetParam, textParam, useParams, withQuery } from "../../lib/router";
import { StatusBadge } from "../../ui/bits";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Failure, Loaded, Notice } from "../../ui/states";
import { MissedDeadlines } from "../alerts/Overdue";
import { RejectsMentioning } from "../find/Assurance";
import { Findings } from "../find/FindPage";
import { silentSources } from "../health/concerns";
import { EVENTS_AT_ONCE, History } from "./History";
import "./instance.css";
import { MessageFailures, Messages, useMessages } from "./Messages";
import { MoreActions } from "./MoreActions";
import { AskForHelp, NoteList } from "./Notes";
import { Particulars } from "./Particulars";
import { stepsOf } from "./steps";
import { Summary } from "./Summary";
import { Timeline } from "./Timeline";

const COMPARED_EVERY_MS = 15_000;
const LISTED_CONFLICTS = 5;
/** For so many of the IDs that it waits for, rejects are looked through. */
const CHECKED_IDS = 3;

function ViewRemark({ view }: { view: string }) {
  const everything = (
    <Link className="button" to={here({ view: null, offset: null })}>
      Show everything
    </Link>
  );
  return (
    <Notice tone="info" action={everything}>
      This is only what the view {view} shows.
    </Notice>
  );
}

interface Props {
  instance: Instance;
  catalog: Catalog;
  offset: number;
  error: Error | null;
}

function Story({ instance, catalog, offset, error }: Props) {
  const [{ activity, id, first_at }, { subject }] = [instance, catalog];
  const [params, may, activities, status] = [useParams(), useMay(), useActivities().data, useStatus().data];
  const [foundBy, view] = [params.get("q"), params.get("view")];
  const milestones = ((activities && findActivity(activities, activity))?.items ?? [])
    .filter(({ name, type }) => type === "milestone" && (!view || catalog.columns.some((it) => it.name === name)))
    .map(({ name }) => name);
  const map = useQuery(live<ProcessMap>(routeOf(subject, "map"), {}, COMPARED_EVERY_MS));
  const notes = useQuery(live<Notes>(withQuery("/notes", { activity, id, at: first_at })));
  const overdue = useOverdue({ activity, id, at: first_at });
  const messagesOffset = offsetParam(params, "messages");
  const messages = useMessages(instance, messagesOffset, may.readAll && !view);
  const [steps, now] = [stepsOf(instance), status?.now ?? overdue.data?.now ?? new Date().toISOString()];
  const silent = status && instance.status !== "completed" && silentSources(status);
  const suspects = status?.rejected
    ? [...new Set([...(instance.status === "orphan" ? [id] : []), ...instance.waiting_for])]
    : [];
  const trail = (
    <>
      <Link to={searchLink(subject)}>{view ? `${activity} in ${view}` : activity}</Link>
      {foundBy && (
        <>
          {" "}
          · found by “{foundBy}” · <Link to={findLink(foundBy)}>all matches</Link>
        </>
      )}
    </>
  );
  const badge = (
    <>
      <StatusBadge status={instance.status} />
      {!!overdue.data?.deadlines.length && <span className="badge bad">Overdue</span>}
      {instance.archived && <span className="badge">Archived</span>}
    </>
  );
  return (
    <Page
      title={id}
      trail={trail}
      badge={badge}
      shape="narrow"
      actions={
        <>
          <AskForHelp instance={instance} />
          <MoreActions instance={instance} />
        </>
      }
    >
      {[error, map.error, notes.error, overdue.error]
        .filter((it) => it !== null)
        .slice(0, 1)
        .map((it) => (
          <Failure key={it.message} error={it} />
        ))}
      {view && may.readAll && <ViewRemark view={view} />}
      {overdue.data && <MissedDeadlines list={overdue.data} />}
      <div aria-busy={map.isPending || messages.isLoading || overdue.isPending}>
        <Summary instance={instance} subject={subject} step={steps.at(-1)} map={map.data} now={now} />
      </div>
      <MessageFailures messages={messages.data?.messages ?? []} />
      {instance.conflicts.slice(0, LISTED_CONFLICTS).map(({ message, remedy }, index) => (
        <Notice key={index} tone="warning">
          <strong>Conflict:</strong> {message}. {sentence(remedy)}
        </Notice>
      ))}
      {instance.conflicts.length > LISTED_CONFLICTS && <p className="quiet">It has more conflicts than these.</p>}
      {suspects.slice(0, CHECKED_IDS).map((text) => (
        <RejectsMentioning key={text} text={text} whole />
      ))}
      {silent && <Notice tone="warning">{silent} This may be why nothing more is known.</Notice>}
      <div className="columns">
        <div className="stack">
          <Timeline
            instance={instance}
            steps={steps}
            catalog={catalog}
            milestones={milestones}
            map={map.data}
            now={now}
          />
          {!!notes.data?.total && (
            <Card title="Notes">
              <NoteList notes={notes.data.notes} />
            </Card>
          )}
          <Messages query={messages} offset={messagesOffset} />
          <History instance={instance} catalog={catalog} offset={offset} />
        </div>
        <div className="stack">
          <Particulars instance={instance} catalog={catalog} />
        </div>
      </div>
    </Page>
  );
}

export function InstancePage() {
  const params = useParams();
  const [activity, id, offset] = [params.get("activity") ?? "", params.get("id") ?? "", offsetParam(params)];
  const view = textParam(params, "view");
  // A service instance is shown in its flow, to those who may see flows.
  const isFlow = useMay().readAll && isBuiltIn(activity) && !view;
  const asked = {
    id,
    view,
    at: textParam(params, "at"),
    offset,
    limit: EVENTS_AT_ONCE,
    related_limit: textParam(params, "related"),
  };
  const query = useQuery({
    ...live<Instance>(withQuery(`${activityPath(activity)}/instances/-`, asked)),
    placeholderData: keepPreviousData,
    enabled: !isFlow,
  });
  useEffect(() => {
    if (isFlow) navigate(instanceLink(activity, id), { replace: true });
  }, [isFlow, activity, id]);
  if (hasStatus(query.error, 404)) {
    return (
      <Page title={id || "No such instance"} trail={activity} shape="narrow">
        <Notice tone="info">
          No {activity || "instance"} {view && `in ${view} `}has this ID. This is what a search of everything gives.
        </Notice>
        {id.trim() && <Findings text={id} lists />}
      </Page>
    );
  }
  const { data, error } = query;
  if (data) {
    return (
      <WithCatalog>
        {(catalog) => <Story instance={data} catalog={catalog} offset={offset} error={error} />}
      </WithCatalog>
    );
  }
  return (
    <Page title={id} trail={activity} shape="narrow">
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
