import { useQuery } from "@tanstack/react-query";
import { Sparkles } from "lucide-react";
import { useState } from "react";
import { routeOf, scopeToSend } from "../analysis/catalog";
import { stuckMeaning, useStuckCount, useUsual } from "../analysis/usual";
import { isBuiltIn } from "../api/messages";
import { live, useOpenNotes, useStatus } from "../api/queries";
import type { ActivityStatus, Pivoted, Status } from "../api/types";
import { counted, localTime, number, span } from "../lib/format";
import { hasStatus, healthLink, matchingLink, searchLink } from "../lib/links";
import { daysBefore, periodsBetween, periodText } from "../lib/periods";
import { withQuery } from "../lib/router";
import { Bars, LiveBadge } from "../ui/bits";
import { Card, Stat, useTitle } from "../ui/layout";
import { Link } from "../ui/Link";
import { Empty, Failure, Loaded, Notice } from "../ui/states";
import { FindBox } from "./find/FindBox";
import { concerns } from "./health/concerns";

const DAYS = 30;
/** Each card asks the server a few things every few seconds. */
const CARDS_AT_ONCE = 8;

/** The last days up to today, or for an old log up to its last day. */
function Volume({ activity, now }: { activity: string; now: string }) {
  const request = { dimensions: ["_first_at.day"], measures: ["count()"], scope: scopeToSend({ activity }) };
  const query = useQuery(live<Pivoted>(routeOf({ activity }, "pivot"), request));
  if (query.error) return <Failure error={query.error} retry={query.refetch} />;
  const counts = new Map(query.data?.rows.map(([day, count]) => [String(day), Number(count)]));
  const today = localTime(now).slice(0, 10);
  const latest = [...counts.keys()].findLast((day) => day <= today) ?? today;
  const last = latest > daysBefore(today, DAYS) ? today : latest;
  const days = periodsBetween("day", daysBefore(last, DAYS - 1), last) ?? [];
  const bars = days.map((day) => ({
    value: counts.get(day) ?? 0,
    title: `${periodText("day", day)}: ${number(counts.get(day) ?? 0)}`,
  }));
  const total = bars.reduce((sum, bar) => sum + bar.value, 0);
  const until = last === today ? `${number(counts.get(today) ?? 0)} today` : `up to ${periodText("day", last)}`;
  return (
    <div aria-busy={query.isPending}>
      <Bars
        label={`Started each day: ${number(total)} in ${DAYS} days`}
        bars={bars}
        from={query.data ? `${number(total)} started in ${DAYS} days` : "…"}
        to={query.data ? until : ""}
      />
    </div>
  );
}

function ActivityCard({
  activity: { name, active, completed, orphans, conflicts },
  now,
}: {
  activity: ActivityStatus;
  now: string;
}) {
  const subject = { activity: name };
  const [usual, stuck] = [useUsual(name), useStuckCount(name)];
  const lead = usual.data?.completed ? usual.data : undefined;
  const troubles = [
    {
      tab: "stuck",
      count: stuck.data ?? 0,
      text: `${number(stuck.data ?? 0)} stuck`,
      title: usual.data && stuckMeaning(usual.data),
    },
    { tab: "orphans", count: orphans, text: counted(orphans, "orphan"), title: "Their start has not been reported" },
    {
      tab: "conflicts",
      count: conflicts,
      text: counted(conflicts, "conflict"),
      title: "Their events contradict each other",
    },
  ].filter(({ count }) => count > 0);
  const badges = troubles.map(({ tab, text, title }) => (
    <Link key={tab} className="badge warning" title={title} to={healthLink(tab, subject)}>
      {text}
    </Link>
  ));
  const error = usual.error ?? stuck.error;
  return (
    <Card
      title={
        <Link className="plain" to={searchLink(subject)}>
          {name}
        </Link>
      }
      actions={
        stuck.data === 0 && badges.length === 0 ? (
          active + completed > 0 ? (
            <span className="badge good">No trouble</span>
          ) : (
            <span className="badge">No events yet</span>
          )
        ) : (
          badges
        )
      }
    >
      <dl className="stats" aria-busy={!error && stuck.isPending}>
        <Stat label="Active">
          <Link className="plain" to={matchingLink(subject, hasStatus("active"))}>
            {number(active)}
          </Link>
        </Stat>
        <Stat label="Completed">
          <Link className="plain" to={matchingLink(subject, hasStatus("completed"))}>
            {number(completed)}
          </Link>
        </Stat>
        <Stat
          label="Usual lead time"
          detail={lead ? `19 of 20 within ${span(lead.p95)}` : usual.data ? "Not known yet" : "…"}
        >
          {lead ? (
            <Link className="plain" to={withQuery("/map", { ...subject, by: "wait" })}>
              {span(lead.median)}
            </Link>
          ) : (
            "–"
          )}
        </Stat>
      </dl>
      {error && <Failure error={error} />}
      <Volume activity={name} now={now} />
    </Card>
  );
}

function Overview({ status }: { status: Status }) {
  const [shown, setShown] = useState(CARDS_AT_ONCE);
  const notes = useOpenNotes().data?.total;
  const activities = status.activities.filter(({ name }) => !isBuiltIn(name));
  if (status.activities.length === 0) {
    return (
      <Empty icon={Sparkles} title="Nothing is tracked yet">
        <p>
          An activity is a kind of thing to follow, such as an order. Define one, or load an event log with{" "}
          <code>milepost import</code>.
        </p>
        <Link className="button primary" to={withQuery("/designer", { new: "activity" })}>
          Define an activity
        </Link>
      </Empty>
    );
  }
  return (
    <>
      <div className="row apart">
        <h2>Activities</h2>
        <LiveBadge />
      </div>
      {activities.length === 0 && (
        <Empty icon={Sparkles} title="Only messages are tracked so far">
          <p>
            You can <Link to="/messages">search them</Link>. To follow the business in them,{" "}
            <Link to={withQuery("/designer", { new: "activity" })}>define an activity</Link> and fill it with a{" "}
            <Link to="/profiles">profile</Link>.
          </p>
        </Empty>
      )}
      <div className="tiles">
        {activities.slice(0, shown).map((activity) => (
          <ActivityCard key={activity.name} activity={activity} now={status.now} />
        ))}
      </div>
      {activities.length > shown && (
        <button className="button" onClick={() => setShown(shown + CARDS_AT_ONCE)}>
          Show more activities
        </button>
      )}
      {concerns(status, notes).map(({ tone, text, to }) => (
        <Notice
          key={text}
          tone={tone}
          action={
            <Link className="button" to={to}>
              Review
            </Link>
          }
        >
          {text}
        </Notice>
      ))}
    </>
  );
}

export function HomePage() {
  useTitle("Home");
  return (
    <div className="page narrow">
      <div className="hero">
        <h1>Where is it?</h1>
        <p className="quiet">Any ID that any system knows it by, whole or in part.</p>
        <FindBox large />
      </div>
      <Loaded query={useStatus()}>{(status) => <Overview status={status} />}</Loaded>
    </div>
  );
}
