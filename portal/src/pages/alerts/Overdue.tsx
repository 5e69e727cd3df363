// Instances that have missed a deadline, as Home, the Alerts page and an instance's own page tell of them.

import { CalendarCheck } from "lucide-react";
import { useOverdue, type MissedDeadline, type Overdue, type OverdueList } from "../../api/alerts";
import { number, secondsBetween, span } from "../../lib/format";
import { alertsLink } from "../../lib/links";
import { here, useParams } from "../../lib/router";
import { Time } from "../../ui/bits";
import { Card, Table } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Empty, Failure, Loaded, Notice } from "../../ui/states";
import { InstanceLink } from "./NoticeList";

const ON_HOME = 3;
const FIRST_LISTED = 25;
const MOST_LISTED = 1000;

const deadlineText = ({ from, to, within, calendar }: Overdue): string =>
  `${to} within ${within}${calendar ? ` of working time (${calendar}) after` : " of"} ${from}`;

/** For a list that is about one instance. */
export function MissedDeadlines({ list: { deadlines, now } }: { list: OverdueList }) {
  return deadlines.flatMap(({ alert, alert_number, rule, instances }) =>
    instances.map(({ due_at }) => (
      <Notice key={`${alert_number} ${due_at}`} tone="warning">
        <strong>Overdue by {span(secondsBetween(due_at, now), "long")}:</strong> {rule.to} was due on{" "}
        <Time at={due_at} />. The alert <Link to={alertsLink({ alert: alert_number, all: "1" })}>{alert}</Link> expects{" "}
        {deadlineText(rule)}.
      </Notice>
    )),
  );
}

const OverdueCount = ({ total }: { total: number }) => <span className="badge bad">{number(total)} overdue</span>;

export function OverdueCard() {
  const { data, error } = useOverdue({ limit: ON_HOME });
  if (error) return <Failure error={error} />;
  if (!data?.deadlines.length) return null;
  return (
    <Card title="Overdue" actions={<Link to={alertsLink({ tab: "overdue" })}>All overdue</Link>}>
      <ul className="list">
        {data.deadlines.map(({ alert, alert_number, rule, total, instances }) => (
          <li key={alert_number} className="words">
            <div className="row">
              <strong>{alert}</strong> <OverdueCount total={total} />
            </div>
            <p className="quiet">{deadlineText(rule)}</p>
            {instances.map((instance, index) => (
              <div key={index} className="row apart">
                <InstanceLink instance={instance} />
                <span className="quiet small">{span(secondsBetween(instance.due_at, data.now))} late</span>
              </div>
            ))}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function DeadlineCard({ deadline: { alert, rule, total, instances }, now }: { deadline: MissedDeadline; now: string }) {
  return (
    <Card title={alert} actions={<OverdueCount total={total} />}>
      <p className="quiet subtitle">{deadlineText(rule)}</p>
      <Table label={`Overdue by ${alert}`} head={["Instance", "Due", { numeric: "Late by" }]}>
        {instances.map((instance, index) => (
          <tr key={index}>
            <th scope="row">
              <InstanceLink instance={instance} />
            </th>
            <td>
              <Time at={instance.due_at} />
            </td>
            <td className="numeric">{span(secondsBetween(instance.due_at, now))}</td>
          </tr>
        ))}
      </Table>
      {total > instances.length && (
        <p className="quiet">
          These are the {number(instances.length)} longest overdue.{" "}
          {instances.length < MOST_LISTED && <Link to={here({ more: "1" })}>Show more</Link>}
        </p>
      )}
    </Card>
  );
}

export function OverdueTab() {
  const query = useOverdue({ limit: useParams().has("more") ? MOST_LISTED : FIRST_LISTED });
  return (
    <Loaded query={query}>
      {({ deadlines, now }) =>
        deadlines.length > 0 ? (
          deadlines.map((it) => <DeadlineCard key={it.alert_number} deadline={it} now={now} />)
        ) : (
          <Empty icon={CalendarCheck} title="Nothing is overdue">
            <p>An instance is listed here while it is past the deadline of an enabled alert.</p>
          </Empty>
        )
      }
    </Loaded>
  );
}
