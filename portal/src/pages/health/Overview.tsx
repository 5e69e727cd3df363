import { Fragment } from "react";
import { useStuckCount } from "../../analysis/usual";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import type { ActivityStatus, Maintained, Status } from "../../api/types";
import { ago, bytes, clockTime, counted, number } from "../../lib/format";
import { healthLink, searchLink } from "../../lib/links";
import { ActionButton } from "../../ui/actions";
import { Bars, Time } from "../../ui/bits";
import { Card, Stat, Table } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/states";
import { concerns } from "./concerns";

const FEWEST_BARS = 60;
/** Counting the stuck ones asks the server twice for each activity. */
const COUNTED_ACTIVITIES = 20;

function Throughput({ status: { throughput, backlog, events, rejected, now } }: { status: Status }) {
  const stepMs = throughput.step_seconds * 1000;
  const missing = Math.max(0, FEWEST_BARS - throughput.events.length);
  const start = Date.parse(throughput.from) - missing * stepMs;
  const bars = [...Array<number>(missing).fill(0), ...throughput.events].map((value, index) => ({
    value,
    title:
      index < missing
        ? "Before the server started"
        : `${clockTime(start + index * stepMs)}: ${counted(value, "event")}`,
  }));
  const lastMinute = throughput.events.slice(-60 / throughput.step_seconds).reduce((sum, count) => sum + count, 0);
  const busy = throughput.events.filter(Boolean).sort((a, b) => a - b);
  const peak = Math.max(...throughput.events) / throughput.step_seconds;
  return (
    <Card title="Throughput">
      <dl className="stats">
        <Stat label="Last minute" detail={`Events received. Peak: ${number(Math.ceil(peak))} a second`}>
          {number(lastMinute)}
        </Stat>
        <Stat label="Backlog" detail="Accepted, not yet visible">
          {number(backlog)}
        </Stat>
        <Stat label="Rejected" detail="Kept for correction">
          <Link className="plain" to={healthLink("rejects")}>
            {number(rejected)}
          </Link>
        </Stat>
        <Stat label="Events kept" detail="With the archive">
          {number(events)}
        </Stat>
      </dl>
      <Bars
        label={`Events in steps of ${throughput.step_seconds} seconds`}
        bars={bars}
        ceiling={5 * (busy[Math.floor((busy.length - 1) * 0.75)] ?? 1)}
        from={clockTime(start)}
        to={clockTime(now)}
      />
    </Card>
  );
}

function Sources({ status: { sources, now } }: { status: Status }) {
  const { operate } = useMay();
  return (
    <Card title="Sources">
      {sources.length === 0 ? (
        <p className="quiet">No system has sent an event yet.</p>
      ) : (
        <Table
          label="Sources"
          head={["Source", "Last heard", "Latest event's time", { numeric: "Events" }, { numeric: "Resends" }]}
        >
          {sources
            .toSorted((a, b) => Number(b.silent) - Number(a.silent))
            .map((source) => (
              <tr key={source.name}>
                <th scope="row">{source.name}</th>
                <td className="unbroken">
                  <Time at={source.last_received_at} format={(at) => ago(at, now)} />{" "}
                  {source.retired && <span className="badge">Retired</span>}
                  {source.silent && (
                    <span className="row">
                      <span className="badge warning">Silent</span>
                      {operate && (
                        <ActionButton
                          className="button subtle"
                          title="Stop warning about it, until it sends again"
                          action={() => call("/sources/retire", { source: source.name })}
                        >
                          Retire
                        </ActionButton>
                      )}
                    </span>
                  )}
                </td>
                <td>
                  <Time at={source.last_event_at} />
                </td>
                <td className="numeric">{number(source.events)}</td>
                <td className="numeric">{number(source.resends)}</td>
              </tr>
            ))}
        </Table>
      )}
    </Card>
  );
}

function Trouble({ tab, activity, count }: { tab: string; activity: string; count?: number }) {
  return (
    <td className="numeric">
      {count === 0 ? (
        number(0)
      ) : (
        <Link to={healthLink(tab, { activity })}>{count === undefined ? "See" : number(count)}</Link>
      )}
    </td>
  );
}

function Stuck({ activity }: { activity: string }) {
  return <Trouble tab="stuck" activity={activity} count={useStuckCount(activity).data} />;
}

function ActivityRow({ activity: it, countsStuck }: { activity: ActivityStatus; countsStuck: boolean }) {
  return (
    <tr>
      <th scope="row">
        <Link to={searchLink({ activity: it.name })}>{it.name}</Link>{" "}
        {it.reworking && <span className="badge info">Being reworked</span>}
      </th>
      {[it.active, it.completed, it.archived].map((count, index) => (
        <td key={index} className="numeric">
          {number(count)}
        </td>
      ))}
      {countsStuck ? <Stuck activity={it.name} /> : <Trouble tab="stuck" activity={it.name} />}
      <Trouble tab="orphans" activity={it.name} count={it.orphans} />
      <Trouble tab="conflicts" activity={it.name} count={it.conflicts} />
    </tr>
  );
}

const tended = ({ archived, purged }: Maintained) => `${number(archived)} archived, ${number(purged)} purged`;

function Upkeep({ status: { upkeep, storage, now, version } }: { status: Status }) {
  const { operate } = useMay();
  const parts = {
    "Events and indexes": storage.store,
    Journal: storage.journal,
    "Rows for queries": storage.segments,
    Archive: storage.archive,
  };
  return (
    <>
      <Card title="Storage" actions={<strong>{bytes(Object.values(parts).reduce((sum, part) => sum + part))}</strong>}>
        <dl className="facts spread">
          {Object.entries(parts).map(([name, size]) => (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{bytes(size)}</dd>
            </Fragment>
          ))}
        </dl>
      </Card>
      <Card
        title="Upkeep"
        actions={
          operate && (
            <ActionButton
              disabled={upkeep.running}
              action={async () => `Upkeep is done: ${tended(await call<Maintained>("/maintain", {}))}`}
            >
              Run now
            </ActionButton>
          )
        }
      >
        <dl className="facts spread">
          <dt>Last run</dt>
          <dd>{upkeep.last_at ? ago(upkeep.last_at, now) : "Not since the start"}</dd>
          {upkeep.last_at && (
            <>
              <dt>It did</dt>
              <dd>{tended(upkeep.last)}</dd>
            </>
          )}
          <dt>Next run</dt>
          <dd>{upkeep.running ? "Running now" : ago(upkeep.next_at, now)}</dd>
        </dl>
      </Card>
      <p className="quiet small">
        Milepost {version} · <a href="/licences.txt">Licences</a>
      </p>
    </>
  );
}

export function Overview({ status }: { status: Status }) {
  const all = concerns(status);
  return (
    <>
      {all.length === 0 && (
        <Notice tone="good">Nothing is failing, no source has fallen silent, and no event is rejected.</Notice>
      )}
      {all.map(({ tone, text, to }) => (
        <Notice
          key={text}
          tone={tone}
          action={
            to !== "/health" && (
              <Link className="button" to={to}>
                Review
              </Link>
            )
          }
        >
          {text}
        </Notice>
      ))}
      <Throughput status={status} />
      <div className="columns">
        <div className="stack">
          {status.activities.length > 0 && (
            <Card title="Activities">
              <Table
                label="Activities"
                head={[
                  "Activity",
                  { numeric: "Active" },
                  { numeric: "Completed" },
                  { numeric: "Archived" },
                  { numeric: "Stuck" },
                  { numeric: "Orphans" },
                  { numeric: "Conflicts" },
                ]}
              >
                {status.activities.map((it, index) => (
                  <ActivityRow key={it.name} activity={it} countsStuck={index < COUNTED_ACTIVITIES} />
                ))}
              </Table>
            </Card>
          )}
          <Sources status={status} />
        </div>
        <div className="stack">
          <Upkeep status={status} />
        </div>
      </div>
    </>
  );
}
