import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { sameName } from "../../analysis/catalog";
import { activityPath } from "../../api/client";
import { isBuiltIn } from "../../api/messages";
import { live } from "../../api/queries";
import type { Instance, InstanceMessage, InstanceMessages, Reference } from "../../api/types";
import { counted, number, preciseTime } from "../../lib/format";
import { flowLink } from "../../lib/links";
import { withQuery } from "../../lib/router";
import { StateBadge, Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Pager } from "../../ui/Pager";
import { Failure } from "../../ui/states";
import { FailedHops } from "../messages/FailedHops";

const MESSAGES_AT_ONCE = 100;

/** It refers to something that message tracking holds. */
export const isTracked = ({ type }: Reference): boolean => sameName(type, "Message") || isBuiltIn(type);

export function useMessages({ activity, id, first_at }: Instance, offset: number, enabled: boolean) {
  const path = withQuery(`${activityPath(activity)}/instances/-/messages`, {
    id,
    at: first_at,
    offset,
    limit: MESSAGES_AT_ONCE,
  });
  return useQuery({ ...live<InstanceMessages>(path), placeholderData: keepPreviousData, enabled });
}

/** Several of its messages may lead to one failure. */
export function MessageFailures({ messages }: { messages: InstanceMessage[] }) {
  const hops = messages.flatMap(({ id, failures }) =>
    failures.map(
      (it) => [it.instance, { ...it, to: flowLink(id, { service: it.instance, body: it.message }) }] as const,
    ),
  );
  return <FailedHops hops={[...new Map(hops).values()]} />;
}

function Entry({
  message: { id, at, milestone, record, services, more_services, failures },
}: {
  message: InstanceMessage;
}) {
  return (
    <li>
      <div className="row apart">
        <span className="row">
          {record ? <Link to={flowLink(id)}>{id}</Link> : id} {failures.length > 0 && <StateBadge state="failed" />}
        </span>
        <span className="quiet small">
          <Time at={at} format={preciseTime} />
        </span>
      </div>
      <ul className="details">
        {milestone && <li className="value">{milestone}</li>}
        {record ? (
          <>
            <li>
              {record.type ?? "Seen"} at {record.service}
            </li>
            <li>
              {more_services
                ? `Over ${number(services)} service instances in its flow, of which these were checked for failures`
                : `${counted(services, "service instance")} in its flow`}
            </li>
          </>
        ) : (
          <li>It is not tracked, or has been purged</li>
        )}
      </ul>
    </li>
  );
}

export function Messages({
  query: { data, error, refetch },
  offset,
}: {
  query: UseQueryResult<InstanceMessages>;
  offset: number;
}) {
  if (error) return <Failure error={error} retry={refetch} />;
  if (!data?.total) return null;
  const { messages, total, next_offset } = data;
  const isPaged = messages.length < total;
  const actions = (
    <>
      <span className="quiet small">
        {isPaged && `${number(offset + 1)}–${number(offset + messages.length)} of `}
        {counted(total, "message")}
      </span>
      <Pager param="messages" offset={offset} size={MESSAGES_AT_ONCE} next={next_offset} />
    </>
  );
  return (
    <Card title="Messages" actions={actions}>
      {isPaged && <p className="quiet">Failures are shown for the messages on this page only.</p>}
      <ol className="list">
        {messages.map((message, index) => (
          <Entry key={index} message={message} />
        ))}
      </ol>
    </Card>
  );
}
