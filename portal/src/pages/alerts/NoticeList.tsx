import { Check } from "lucide-react";
import { useOpenNotices, type Notice, type NoticedInstance, type Priority } from "../../api/alerts";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import { number, sentence } from "../../lib/format";
import { alertsLink, instanceLink } from "../../lib/links";
import { ActionButton } from "../../ui/actions";
import { Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Failure } from "../../ui/states";
import "./alerts.css";

export const InstanceLink = ({ instance: { activity, id, at } }: { instance: NoticedInstance }) => (
  <Link to={instanceLink(activity, id, at)}>
    {activity} {id}
  </Link>
);

/** Most are of medium priority, which needs no mark. */
export function PriorityBadge({ priority = "medium" }: { priority?: Priority }) {
  if (priority === "medium") return null;
  return priority === "high" ? (
    <span className="badge bad">High priority</span>
  ) : (
    <span className="badge">Low priority</span>
  );
}

export function NoticeBadges({ notice: { state, priority, deliveries } }: { notice: Notice }) {
  const isUndelivered = deliveries.some((it) => it.state !== "delivered" && it.attempt_count > 0);
  return (
    <>
      {state === "resolved" ? <span className="badge good">Resolved</span> : <PriorityBadge priority={priority} />}
      {isUndelivered && <span className="badge warning">Not delivered</span>}
    </>
  );
}

export function NoticeWords({ notice: { text, message, at, acknowledged_at, acknowledged_by } }: { notice: Notice }) {
  return (
    <>
      <p className="as-typed">{sentence(text)}</p>
      {message && <p className="as-typed quiet">{message}</p>}
      <p className="quiet small">
        <Time at={at} />
        {acknowledged_at && (
          <>
            {" "}
            · Acknowledged {acknowledged_by && `by ${acknowledged_by} `}on <Time at={acknowledged_at} />
          </>
        )}
      </p>
    </>
  );
}

export function Acknowledge({ notice }: { notice: Notice }) {
  if (!useMay().keep || notice.state !== "fired" || notice.acknowledged_at) return null;
  return (
    <ActionButton action={() => call(`/notices/${notice.number}/acknowledge`, {}).then(() => "Acknowledged")}>
      <Check /> Acknowledge
    </ActionButton>
  );
}

export function NoticeList({ notices, isBrief }: { notices: Notice[]; isBrief?: boolean }) {
  return (
    <ul className="list">
      {notices.map((notice) => {
        const { alert, count, instances } = notice;
        const link = alertsLink({ notice: notice.number });
        return (
          <li key={notice.number} className="entry">
            <div>
              <div className="row">
                <Link to={link}>
                  <strong>{alert}</strong>
                </Link>
                <NoticeBadges notice={notice} />
              </div>
              <NoticeWords notice={notice} />
              {!isBrief && instances.length > 0 && (
                <div className="row instances">
                  {instances.map((it, index) => (
                    <InstanceLink key={index} instance={it} />
                  ))}
                  {count > instances.length && <Link to={link}>and {number(count - instances.length)} more</Link>}
                </div>
              )}
            </div>
            {!isBrief && <Acknowledge notice={notice} />}
          </li>
        );
      })}
    </ul>
  );
}

export function LatestNotices() {
  const { data, error } = useOpenNotices();
  if (error) return <Failure error={error} />;
  if (!data?.total) return null;
  return (
    <Card
      title="Open notices"
      actions={<Link to={alertsLink()}>{data.next ? `All ${number(data.total)}` : "Review"}</Link>}
    >
      <NoticeList notices={data.notices} isBrief />
    </Card>
  );
}
