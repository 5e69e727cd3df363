import { ExternalLink } from "lucide-react";
import { Fragment } from "react";
import type { Catalog } from "../../analysis/catalog";
import type { Instance, Reference } from "../../api/types";
import { findLink, instanceLink } from "../../lib/links";
import { here, useParams } from "../../lib/router";
import { StatusBadge, Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { ListCard } from "../../ui/ListCard";
import { isTracked } from "./Messages";
import { ValueLink } from "./ValueLink";

const MOST_RELATED = 10_000;

/** Senders choose these, so nothing but a web address becomes a link. */
function Document({ reference: { type, name, value, body } }: { reference: Reference }) {
  const url = /^https?:\/\//i.test(value) && URL.canParse(value) ? new URL(value) : undefined;
  return (
    <div className="stack tight">
      <div>
        {url ? (
          <a href={url.href} target="_blank" rel="noreferrer">
            {name || value} <ExternalLink className="outward" />
          </a>
        ) : (
          name
        )}
        <div className="quiet small as-typed">{url ? url.host : `${type}: ${value}`}</div>
      </div>
      {body && (
        <details>
          <summary>Content</summary>
          <pre>{body}</pre>
        </details>
      )}
    </div>
  );
}

export function Particulars({ instance, catalog }: { instance: Instance; catalog: Catalog }) {
  const values = Object.entries(instance.data).filter(
    ([name, value]) => !instance.steps.some((step) => step.name === name && step.at === value),
  );
  const view = useParams().get("view");
  const open = new Set(instance.waiting_for);
  const moreRelated =
    instance.related.length < MOST_RELATED ? (
      <Link to={here({ related: MOST_RELATED })}>There are more</Link>
    ) : (
      <p className="quiet">There are more than can be listed.</p>
    );
  return (
    <>
      {values.length > 0 && (
        <Card title="Data">
          <dl className="facts">
            {values.map(([name, value]) => (
              <Fragment key={name}>
                <dt>{name}</dt>
                <dd>
                  <ValueLink catalog={catalog} name={name} value={value} />
                </dd>
              </Fragment>
            ))}
          </dl>
        </Card>
      )}
      <ListCard title="Known as" entries={[instance.id, ...instance.tokens]}>
        {(id) => (
          <>
            <Link className="plain" to={findLink(id)}>
              {id}
            </Link>
            {open.has(id) ? (
              <span className="badge active">More expected</span>
            ) : (
              <span className="quiet small">{instance.events.find((event) => event.id === id)?.source}</span>
            )}
          </>
        )}
      </ListCard>
      <ListCard title="Related" entries={instance.related} after={instance.more_related && moreRelated}>
        {({ activity, id, first_at, status }) => (
          <>
            <Link to={instanceLink(activity, id, first_at)}>
              {activity} {id}
            </Link>
            {status ? <StatusBadge status={status} /> : <span className="badge">No events yet</span>}
          </>
        )}
      </ListCard>
      <ListCard title="Documents" entries={instance.references.filter((it) => it.body || !isTracked(it))}>
        {(reference) => <Document reference={reference} />}
      </ListCard>
      <ListCard title="Other uses of this ID" entries={instance.other_runs}>
        {({ id, at, status }) => (
          <>
            <Link to={instanceLink(instance.activity, id, at, view)}>
              {id}, from <Time at={at} />
            </Link>
            <StatusBadge status={status} />
          </>
        )}
      </ListCard>
    </>
  );
}
