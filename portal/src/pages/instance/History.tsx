import type { Catalog } from "../../analysis/catalog";
import { useMay } from "../../api/me";
import type { Instance, RecordedEvent } from "../../api/types";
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

function Details({ event, catalog, ends }: { event: RecordedEvent; catalog: Catalog; ends?: boolean }) {
  const { readAll } = useMay();
  const unlisted = Math.max(0, event.continue.length - LISTED_LINKS) + Math.max(0, event.related.length - LISTED_LINKS);
  return (
    <ul className="details">
      {event.begin && <li className="badge">Start</li>}
      {Object.entries(event.data).map(([name, value]) => (
        <li key={name}>
          {name} <ValueLink catalog={catalog} name={name} value={value} />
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
            {readAll ? (
              <Link className="plain value" to={flowLink(reference.value)}>
                {reference.value}
              </Link>
            ) : (
              <span className="value">{reference.value}</span>
            )}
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

function Entry({ event, catalog, namesId }: { event: RecordedEvent; catalog: Catalog; namesId: boolean }) {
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
      <Details event={event} catalog={catalog} ends={ends} />
      {event.corrections?.map((later, index) => (
        <div key={index}>
          <span className="badge">Corrected on {time(later.received_at)}</span>
          <Details event={later} catalog={catalog} />
        </div>
      ))}
    </li>
  );
}

export function History({ instance, catalog, offset }: { instance: Instance; catalog: Catalog; offset: number }) {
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
          <Entry key={index} event={event} catalog={catalog} namesId={instance.tokens.length > 0} />
        ))}
      </ol>
    </Card>
  );
}
