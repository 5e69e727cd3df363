// Why something might exist and still not be found. Each reason is either ruled out or named.

import { useQuery } from "@tanstack/react-query";
import { once, useStatus } from "../../api/queries";
import type { Rejects, Status } from "../../api/types";
import { ago, counted, number, preciseTime, sentence } from "../../lib/format";
import { healthLink } from "../../lib/links";
import { withQuery } from "../../lib/router";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Loaded, Notice } from "../../ui/states";
import { silentSources } from "../health/concerns";

const LISTED_REJECTS = 3;

interface MentionProps {
  text: string;
  /** As a whole JSON string, so that `PO-1` is not found in `PO-12`. */
  whole?: boolean;
  saysIfNone?: boolean;
}

export function RejectsMentioning({ text, whole, saysIfNone }: MentionProps) {
  const q = whole ? JSON.stringify(text) : text;
  const query = useQuery(once<Rejects>(withQuery("/rejects", { q, limit: LISTED_REJECTS })));
  if (!saysIfNone && !query.error && !query.data?.rejects.length) return null;
  return (
    <Loaded query={query}>
      {({ rejects, next }) =>
        rejects.length === 0 ? (
          <Notice tone="good">No rejected event mentions it.</Notice>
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

/** `backlog` is that of the moment of the search. */
function Currency({ status, backlog, askedAt }: { status: Status; backlog: number; askedAt: number }) {
  const latest = status.sources
    .map((source) => source.last_received_at)
    .sort((a, b) => Date.parse(a) - Date.parse(b))
    .at(-1);
  const silent = silentSources(status);
  return (
    <>
      {status.faults.map((fault) => (
        <Notice key={fault} tone="bad">
          {sentence(fault)}
        </Notice>
      ))}
      {backlog > 0 ? (
        <Notice tone="warning">
          <strong>{counted(backlog, "event was", "events were")} accepted and not yet searchable.</strong> It may be
          among them, so search again in a moment.
        </Notice>
      ) : (
        <Notice tone="good">
          Every event accepted by {preciseTime(new Date(askedAt).toISOString())} was searched.{" "}
          {latest ? `The latest arrived ${ago(latest, status.now)}.` : "None has arrived yet."}
        </Notice>
      )}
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

export function Assurance({ text, backlog, askedAt }: { text: string; backlog: number; askedAt: number }) {
  return (
    <Card title="How sure is this?">
      <div className="checks">
        <Loaded query={useStatus()}>
          {(status) => (
            <>
              <Notice tone="good">
                All {number(status.active + status.completed + status.orphans)} instances of{" "}
                {counted(status.activities.length, "activity", "activities")} were searched, with the archive: their IDs
                and values, whole or in part.
              </Notice>
              <Currency status={status} backlog={backlog} askedAt={askedAt} />
            </>
          )}
        </Loaded>
        <RejectsMentioning text={text} saysIfNone />
      </div>
    </Card>
  );
}
