import { useQuery } from "@tanstack/react-query";
import type { ActivityStatus } from "../api/types";
import { counted, localTime, number, span, viewerZone } from "../lib/format";
import { hasStatus, healthLink, matchingLink, searchLink, type Subject } from "../lib/links";
import { daysBefore, periodsBetween, periodText } from "../lib/periods";
import { withQuery } from "../lib/router";
import { Bars } from "../ui/bits";
import { Card, Stat } from "../ui/layout";
import { Link } from "../ui/Link";
import { Failure, Loaded } from "../ui/states";
import { stuckFilter, stuckMeaning, totalsOf, useStuckCount, useUsual } from "./usual";

const DAYS = 30;

/** The last days up to today, or for an old log up to its last day. */
function Volume({ subject }: { subject: Subject }) {
  const request = { dimensions: ["_first_at.day"], measures: ["count()"], scope: { zone: viewerZone } };
  const query = useQuery(totalsOf(subject, request));
  if (query.error) return <Failure error={query.error} retry={query.refetch} />;
  const counts = new Map(query.data?.rows.map(([day, count]) => [String(day), Number(count)]));
  const today = localTime(query.data?.now ?? new Date().toISOString()).slice(0, 10);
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

type Counts = Pick<ActivityStatus, "active" | "completed" | "orphans" | "conflicts">;

export function ActivityCard({ subject, counts }: { subject: Subject; counts: Counts }) {
  const [{ view, activity }, { active, completed, orphans, conflicts }] = [subject, counts];
  const [usual, stuck] = [useUsual(activity, view), useStuckCount(activity, undefined, view)];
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
  // Health is about whole activities, so a view's are listed by its own search.
  const linkTo = (tab: string) =>
    view
      ? searchLink(subject, {
          filter: tab === "stuck" ? stuckFilter(usual.data?.stuckAfter ?? "") : hasStatus("orphan"),
        })
      : healthLink(tab, { activity });
  const badges = troubles.map(({ tab, text, title }) => (
    <Link key={tab} className="badge warning" title={title} to={linkTo(tab)}>
      {text}
    </Link>
  ));
  const error = usual.error ?? stuck.error;
  return (
    <Card
      title={
        <Link className="plain" to={searchLink(subject)}>
          {activity} {view && <span className="quiet">in {view}</span>}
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
      <Volume subject={subject} />
    </Card>
  );
}

/** For those who may not read the status, the counts come from the view. It cannot tell of conflicts. */
export function ViewActivityCard({ subject }: { subject: Subject }) {
  const query = useQuery(totalsOf(subject, { dimensions: ["_status"], measures: ["count()"] }));
  return (
    <Loaded query={query}>
      {({ rows, orphans }) => {
        const count = (status: string) => Number(rows.find(([own]) => own === status)?.[1] ?? 0);
        const counts = { active: count("active"), completed: count("completed"), orphans, conflicts: 0 };
        return <ActivityCard subject={subject} counts={counts} />;
      }}
    </Loaded>
  );
}
