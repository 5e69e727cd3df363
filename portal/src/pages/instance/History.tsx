import type { Activity, Instance, RecordedEvent } from "../../api/types";
import { counted, number, preciseTime, time } from "../../lib/format";
import { findLink, flowLink, instanceLink } from "../../lib/links";
import { here } from "../../lib/router";
import { Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { isTracked } from "./Messages";
import { ValueLink } from "./ValueLink";

export const EVENTS_AT_ONCE = 100;
const LISTED_LINKS = 20;
const IMPORT_SOURCE = "import";

function Details({ event, activity, ends }: { event: RecordedEvent; activity?: Activity; ends?: boolean }) {
  const unlisted = Math.max(0, event.continue.length - LISTED_LINKS) + Math.max(0, event.related.length - LISTED_LINKS);
  return (
    <ul className="details">
      {event.begin && <li className="badge">Start</li>}
      {Object.entries(event.data).map(([name, value]) => (
        <li key={name}>
          {name} <ValueLink activity={activity} name={name} value={value} />
        </li>
      ))}
      {event.continue.slice(0, LISTED_LINKS).map((token, index) => (
        <li key={index}>
          Continues as{" "}
          <Link className="plain value" to={findLink(token)}>
            {token}
          </Link>
        </li>
      ))}
      {event.related.slice(0, LISTED_LINKS).map((other, index) => (
        <li key={index}>
          Related to{" "}
          <Link className="plain value" to={instanceLink(other.activity, other.id, event.at)}>
            {other.activity} {other.id}
          </Link>
        </li>
      ))}
      {unlisted > 0 && <li>and {number(unlisted)} more</li>}
      {event.references.slice(0, LISTED_LINKS).map((reference, index) =>
        isTracked(reference) ? (
          <li key={index}>
            From{" "}
            <Link className="plain value" to={flowLink(reference.value)}>
              {reference.value}
            </Link>
          </li>
        ) : (
          <li key={index}>
            Document <span className="value">{reference.name}</span>
          </li>
        ),
      )}
      {ends && <li className="badge">Last under this ID</li>}
    </ul>
  );
}

function Entry({ event, activity, namesId }: { event: RecordedEvent; activity?: Activity; namesId: boolean }) {
  // An import marks every row as the last, since a later export may add to any case.
  const ends = event.end && event.source !== IMPORT_SOURCE;
  const title =
    event.milestone ??
    (event.begin
      ? "Begun"
      : Object.keys(event.data).length > 0
        ? "Updated"
        : event.continue.length > 0
          ? "Handed on"
          : ends
            ? "Ended"
            : "Event");

  return (
    <li>
      <div className="row apart">
        <span>
          <strong>{title}</strong>{" "}
          <span className="quiet">
            {event.source && `from ${event.source} `}
            {namesId && `as ${event.id}`}
          </span>
        </span>
        <span className="quiet small" title={`Arrived ${preciseTime(event.received_at)}`}>
          <Time at={event.at} format={preciseTime} />
        </span>
      </div>
      <Details event={event} activity={activity} ends={ends} />
      {event.corrections?.map((later, index) => (
        <div key={index}>
          <span className="badge">Corrected on {time(later.received_at)}</span>
          <Details event={later} activity={activity} />
        </div>
      ))}
    </li>
  );
}

export function History({ instance, activity, offset }: { instance: Instance; activity?: Activity; offset: number }) {
  const { events, event_count, next_offset } = instance;
  const isPaged = offset > 0 || !!next_offset;
  const actions = (
    <>
      <span className="quiet small">
        {isPaged && `${number(offset + 1)}–${number(offset + events.length)} of `}
        {counted(event_count, "event")}
      </span>
      {offset > 0 && (
        <Link className="button" to={here({ offset: Math.max(0, offset - EVENTS_AT_ONCE) })}>
          Earlier
        </Link>
      )}
      {next_offset && (
        <Link className="button" to={here({ offset: next_offset })}>
          Later
        </Link>
      )}
      {next_offset && (
        <Link className="button" to={here({ offset: Math.max(0, event_count - EVENTS_AT_ONCE) })}>
          Latest
        </Link>
      )}
    </>
  );
  return (
    <Card title="History" actions={actions}>
      <ol className="list">
        {events.map((event, index) => (
          <Entry key={index} event={event} activity={activity} namesId={instance.tokens.length > 0} />
        ))}
      </ol>
    </Card>
  );
}
