import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { findActivity, routeOf } from "../../analysis/catalog";
import { activityPath, hasStatus } from "../../api/client";
import { isBuiltIn } from "../../api/messages";
import { live, useActivities, useStatus } from "../../api/queries";
import type { Instance, Notes, ProcessMap } from "../../api/types";
import { sentence } from "../../lib/format";
import { findLink, instanceLink, searchLink } from "../../lib/links";
import { navigate, offsetParam, textParam, useParams, withQuery } from "../../lib/router";
import { StatusBadge } from "../../ui/bits";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Failure, Loaded, Notice } from "../../ui/states";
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

function Story({ instance, offset, error }: { instance: Instance; offset: number; error: Error | null }) {
  const { id, first_at } = instance;
  const subject = { activity: instance.activity };
  const [activities, status, foundBy] = [useActivities().data, useStatus().data, useParams().get("q")];
  const activity = activities && findActivity(activities, instance.activity);
  const map = useQuery(live<ProcessMap>(routeOf(subject, "map"), {}, COMPARED_EVERY_MS));
  const notes = useQuery(live<Notes>(withQuery("/notes", { ...subject, id, at: first_at })));
  const messagesOffset = offsetParam(useParams(), "messages");
  const messages = useMessages(instance, messagesOffset);
  const [steps, now] = [stepsOf(instance), status?.now ?? new Date().toISOString()];
  const silent = status && instance.status !== "completed" && silentSources(status);
  const suspects = status?.rejected
    ? [...new Set([...(instance.status === "orphan" ? [id] : []), ...instance.waiting_for])]
    : [];
  const trail = (
    <>
      <Link to={searchLink(subject)}>{instance.activity}</Link>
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
      {[error, map.error, notes.error]
        .filter((it) => it !== null)
        .slice(0, 1)
        .map((it) => (
          <Failure key={it.message} error={it} />
        ))}
      <div aria-busy={map.isPending || messages.isPending}>
        <Summary instance={instance} step={steps.at(-1)} map={map.data} now={now} />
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
          <Timeline instance={instance} steps={steps} activity={activity} map={map.data} now={now} />
          {!!notes.data?.total && (
            <Card title="Notes">
              <NoteList notes={notes.data.notes} />
            </Card>
          )}
          <Messages query={messages} offset={messagesOffset} />
          <History instance={instance} activity={activity} offset={offset} />
        </div>
        <div className="stack">
          <Particulars instance={instance} activity={activity} />
        </div>
      </div>
    </Page>
  );
}

export function InstancePage() {
  const params = useParams();
  const [activity, id, offset] = [params.get("activity") ?? "", params.get("id") ?? "", offsetParam(params)];
  const asked = {
    id,
    at: textParam(params, "at"),
    offset,
    limit: EVENTS_AT_ONCE,
    related_limit: textParam(params, "related"),
  };
  const query = useQuery({
    ...live<Instance>(withQuery(`${activityPath(activity)}/instances/-`, asked)),
    placeholderData: keepPreviousData,
    enabled: !isBuiltIn(activity),
  });
  useEffect(() => {
    // A service instance is shown in its flow.
    if (isBuiltIn(activity)) navigate(instanceLink(activity, id), { replace: true });
  }, [activity, id]);
  if (hasStatus(query.error, 404)) {
    return (
      <Page title={id || "No such instance"} trail={activity} shape="narrow">
        <Notice tone="info">No {activity || "instance"} has this ID. This is what a search of everything gives.</Notice>
        {id.trim() && <Findings text={id} lists />}
      </Page>
    );
  }
  if (query.data) return <Story instance={query.data} offset={offset} error={query.error} />;
  return (
    <Page title={id} trail={activity} shape="narrow">
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
