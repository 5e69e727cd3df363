import { useQuery } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import type { Delivery, Notice } from "../../api/alerts";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import { live } from "../../api/queries";
import { counted, number, preciseTime, sentence } from "../../lib/format";
import { alertsLink } from "../../lib/links";
import { ActionButton } from "../../ui/actions";
import { Time } from "../../ui/bits";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { ListCard } from "../../ui/ListCard";
import { Loaded } from "../../ui/states";
import { Acknowledge, InstanceLink, NoticeBadges, NoticeWords } from "./NoticeList";

const STATES = { pending: ["warning", "Waiting"], delivered: ["good", "Delivered"], failed: ["bad", "Given up"] };

function DeliveryEntry({
  delivery: { channel, subscriber, state, attempt_count, attempts, next_at },
}: {
  delivery: Delivery;
}) {
  const [tone, words] = STATES[state];
  return (
    <li className="stack tight">
      <div className="row">
        <strong>{subscriber ? `${subscriber}, through ${channel}` : channel}</strong>
        <span className={`badge ${tone}`}>{words}</span>
        <span className="quiet small">
          {attempts.length < attempt_count && `The last ${number(attempts.length)} of `}
          {counted(attempt_count, "attempt")}
          {state === "pending" && next_at && `, the next on ${preciseTime(next_at)}`}
        </span>
      </div>
      {attempts.length > 0 && (
        <dl className="facts small">
          {attempts.flatMap(({ at, error }, index) => [
            <dt key={`at ${index}`}>
              <Time at={at} format={preciseTime} />
            </dt>,
            <dd key={index}>{typeof error === "string" ? sentence(error || "it failed") : "It arrived."}</dd>,
          ])}
        </dl>
      )}
    </li>
  );
}

function Deliveries({ notice: { number, deliveries } }: { notice: Notice }) {
  const retry = useMay().operate && deliveries.some(({ state }) => state !== "delivered") && (
    <ActionButton action={() => call(`/notices/${number}/retry`, {}).then(() => "It is being sent again")}>
      <RefreshCw /> Try again now
    </ActionButton>
  );
  return (
    <Card title="Deliveries" actions={retry}>
      {deliveries.length === 0 && <p className="quiet">It was sent to no channel.</p>}
      <ul className="list">
        {deliveries.map((delivery, index) => (
          <DeliveryEntry key={index} delivery={delivery} />
        ))}
      </ul>
    </Card>
  );
}

function Story({ notice }: { notice: Notice }) {
  const { count, instances, alert_number } = notice;
  return (
    <div className="columns">
      <div className="stack">
        <Card
          title="What happened"
          actions={<Link to={alertsLink({ alert: alert_number, all: "1" })}>All notices of this alert</Link>}
        >
          <div className="words">
            <NoticeWords notice={notice} />
          </div>
        </Card>
        <Deliveries notice={notice} />
      </div>
      <ListCard
        title="Instances"
        entries={instances}
        after={count > instances.length && <p className="quiet">and {number(count - instances.length)} more</p>}
      >
        {(instance) => <InstanceLink instance={instance} />}
      </ListCard>
    </div>
  );
}

/** Mails and webhooks link here. */
export function NoticePage({ number }: { number: string }) {
  const query = useQuery(live<Notice>(`/notices/${encodeURIComponent(number)}`));
  const notice = query.data;
  return (
    <Page
      title={notice?.alert ?? "Notice"}
      trail={<Link to={alertsLink()}>Notices</Link>}
      badge={notice && <NoticeBadges notice={notice} />}
      actions={notice && <Acknowledge notice={notice} />}
      shape="narrow"
    >
      <Loaded query={query}>{(notice) => <Story notice={notice} />}</Loaded>
    </Page>
  );
}
