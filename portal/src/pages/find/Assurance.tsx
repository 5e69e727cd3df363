// Why something might exist and still not be found. Each reason is either ruled out or named.

import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useMay } from "../../api/me";
import { once, useStatus, useViews } from "../../api/queries";
import type { Found, Rejects, Status } from "../../api/types";
import { counted, listed, number, preciseTime, sentence } from "../../lib/format";
import { healthLink } from "../../lib/links";
import { withQuery } from "../../lib/router";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Loaded, Notice } from "../../ui/states";
import { silentSources } from "../health/concerns";

const LISTED_REJECTS = 3;
const LISTED_ACTIVITIES = 5;

interface MentionProps {
  text: string;
  /** As a whole JSON string, so that `PO-1` is not found in `PO-12`. */
  whole?: boolean;
  /** It says only that there are none, since the page names any further up. */
  reassures?: boolean;
}

function Mentions({ text, whole, reassures }: MentionProps) {
  const { readBodies } = useMay();
  const q = whole ? JSON.stringify(text) : text;
  const query = useQuery(once<Rejects>(withQuery("/rejects", { q, limit: LISTED_REJECTS })));
  if (reassures ? query.error || query.data?.rejects.length : !query.error && !query.data?.rejects.length) return null;
  return (
    <Loaded query={query}>
      {({ rejects, next }) =>
        rejects.length === 0 ? (
          <Notice tone="good">
            No rejected event mentions it.
            {!readBodies && " You may not read bodies, so rejected messages do not count."}
          </Notice>
        ) : (
          <Notice
            tone="warning"
            action={
              <Link className="button" to={healthLink("rejects", { q })}>
                Review
              </Link>
            }
          >
            <strong>
              {next ? "More than " : ""}
              {counted(rejects.length, "rejected event mentions", "rejected events mention")} “{text}”.
            </strong>
            {[...new Set(rejects.map((reject) => reject.error))].map((error) => (
              <div key={error}>{sentence(error)}</div>
            ))}
          </Notice>
        )
      }
    </Loaded>
  );
}

export function RejectsMentioning(props: MentionProps) {
  return useMay().readAll && <Mentions {...props} />;
}

function Backlog({ found: { backlog, now }, children }: { found: Found; children?: ReactNode }) {
  return backlog > 0 ? (
    <Notice tone="warning">
      <strong>{counted(backlog, "event was", "events were")} accepted and not yet searchable.</strong> It may be among
      them, so search again in a moment.
    </Notice>
  ) : (
    <Notice tone="good">
      The data is current: nothing accepted by {preciseTime(now)} was still waiting. {children}
    </Notice>
  );
}

function ReaderChecks({ found }: { found: Found }) {
  const views = useViews().data?.views ?? [];
  return (
    <>
      <Notice tone="info">
        Searched, with the archive: only what you may read
        {views.length > 0 && `, in ${listed(views.map(({ name }) => name))}`}. An operator can look further, and see
        whether a source is silent or an event was rejected.
      </Notice>
      <Backlog found={found} />
    </>
  );
}

function Checks({ status, found }: { status: Status; found: Found }) {
  // Events that come after the search must not seem to have been searched.
  const [{ sources, activities }] = useState(status);
  const arrivals = sources
    .map((source) => source.last_received_at)
    .filter((at) => Date.parse(at) <= Date.parse(found.now));
  const latest = arrivals.sort((a, b) => Date.parse(a) - Date.parse(b)).at(-1);
  const silent = silentSources(status);
  return (
    <>
      <Notice tone="good">
        {activities.length > 0
          ? `Searched, with the archive: ${activities.length > LISTED_ACTIVITIES ? `all ${number(activities.length)} activities` : listed(activities.map(({ name }) => name))}. IDs, keys and texts were matched by any part, and other numbers as a whole.`
          : "No activity is defined yet."}
      </Notice>
      {status.faults.map((fault) => (
        <Notice key={fault} tone="bad">
          {sentence(fault)}
        </Notice>
      ))}
      <Backlog found={found}>
        {sources.length === 0
          ? "No event has arrived yet."
          : latest && `The latest event arrived at ${preciseTime(latest)}.`}
      </Backlog>
      {silent ? (
        <Notice
          tone="warning"
          action={
            <Link className="button" to="/health">
              See sources
            </Link>
          }
        >
          <strong>{silent}</strong> What happened there since is not here.
        </Notice>
      ) : (
        <Notice tone="good">No source has fallen silent.</Notice>
      )}
    </>
  );
}

export function Assurance({ text, found }: { text: string; found: Found }) {
  const [{ readAll }, query] = [useMay(), useStatus()];
  return (
    <Card title="How sure is this?">
      <div className="checks">
        {readAll ? (
          <Loaded query={query}>{(status) => <Checks key={found.now} status={status} found={found} />}</Loaded>
        ) : (
          <ReaderChecks found={found} />
        )}
        <RejectsMentioning text={text} reassures />
      </div>
    </Card>
  );
}
