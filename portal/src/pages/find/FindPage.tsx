import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useEffect } from "react";
import { isBuiltIn } from "../../api/messages";
import { once, refreshAll, useActivities } from "../../api/queries";
import type { Activities, Found, Hit } from "../../api/types";
import { counted, shortened } from "../../lib/format";
import { matchingLink } from "../../lib/links";
import { here, navigate, textParam, useParams, withQuery } from "../../lib/router";
import { Time } from "../../ui/bits";
import { Card, Page, Table } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Empty, Loaded, Loading, Notice } from "../../ui/states";
import { Assurance, RejectsMentioning } from "./Assurance";
import { FindBox, HitBadge, useHitLink } from "./FindBox";

const FIRST_HITS = 50;
const MOST_HITS = 1000;
const ERROR_CHARACTERS = 100;
/** What a hit has matched, if not an item. */
const NAMES = ["id", "token"];

/** The one instance that the text must mean: the only one whose ID, token or key it is, or the only hit if that is exact. */
function meant({ hits }: Found, activities?: Activities): Hit | undefined {
  const isKey = ({ activity, matched }: Hit) =>
    activities?.activities.find((it) => it.name === activity)?.items.some((item) => item.key && item.name === matched);
  const all = hits.filter((hit) => hit.exact && (NAMES.includes(hit.matched) || isKey(hit)));
  // An order's number may be on its messages too, and the order leads to those.
  const business = all.filter((hit) => !isBuiltIn(hit.activity));
  const named = business.length > 0 ? business : all;
  return named.length === 1 ? named[0] : hits.length === 1 && hits[0]?.exact ? hits[0] : undefined;
}

function Marked({ text, part }: { text: string; part: string }) {
  const start = text.toLowerCase().indexOf(part.toLowerCase());
  if (start < 0) return text;
  const [before, end] = [text.slice(0, start), start + part.length];
  const after = text.slice(end);
  return (
    <>
      {before.length > 60 ? `…${before.slice(-60)}` : before}
      <mark>{text.slice(start, end)}</mark>
      {after.length > 60 ? `${after.slice(0, 60)}…` : after}
    </>
  );
}

function Hits({ found, text, limit }: { found: Found; text: string; limit: number }) {
  const { hits, more, not_searched, backlog } = found;
  const hitLink = useHitLink();
  const ofItems = hits.filter((hit) => hit.exact && !NAMES.includes(hit.matched));
  const shared = [
    ...new Map(ofItems.map((hit) => [JSON.stringify([hit.activity, hit.matched, hit.value]), hit])).values(),
  ];
  const isExact = hits.some((hit) => hit.exact);
  return (
    <>
      {!isExact && <Notice tone="info">Nothing is exactly “{text}”. The matches below contain it.</Notice>}
      {!isExact && <RejectsMentioning text={text} />}
      {more && (
        <Notice
          tone="info"
          action={
            limit < MOST_HITS && (
              <Link className="button" to={here({ limit: Math.min(MOST_HITS, 4 * limit) })}>
                Show more
              </Link>
            )
          }
        >
          There are more than are listed here. {shared.length === 0 && "Type more of the text to narrow them."}
          {shared.map(({ activity, matched, value }) => (
            <div key={activity + matched + value}>
              <Link to={matchingLink({ activity }, { field: matched, op: "=", value })}>
                List every {activity} whose {matched} is {value}
              </Link>
            </div>
          ))}
        </Notice>
      )}
      <Card title={`${more ? "The best " : ""}${counted(hits.length, "match", "matches")}`}>
        <Table label="Matches" head={["Instance", "Status", "Last milestone", "Last event", "Found by"]}>
          {hits.map((hit, index) => (
            <tr key={index}>
              <th scope="row" className="unbroken">
                <Link to={hitLink(hit)}>
                  {hit.activity} {hit.id}
                </Link>
              </th>
              <td>
                <HitBadge hit={hit} />
              </td>
              <td>
                {hit.error ? (
                  <span className="error-text">{shortened(hit.error, ERROR_CHARACTERS)}</span>
                ) : (
                  hit.last_milestone
                )}
              </td>
              <td>
                <Time at={hit.last_at} />
              </td>
              <td>
                <span className="quiet">
                  {hit.matched === "id" ? "ID" : hit.matched === "token" ? "Other ID" : hit.matched}
                </span>{" "}
                <Marked text={hit.value} part={text} />
              </td>
            </tr>
          ))}
        </Table>
      </Card>
      {isExact && <RejectsMentioning text={text} />}
      {not_searched && (
        <Notice
          tone="info"
          action={
            <Link className="button" to={here({ depth: "all" })}>
              Search everything
            </Link>
          }
        >
          Only whole IDs and keys were searched, since that gave a match.
        </Notice>
      )}
      {!isExact && <Assurance text={text} found={found} />}
      {isExact && backlog > 0 && (
        <Notice tone="info">
          {counted(backlog, "accepted event was", "accepted events were")} not yet searchable.
        </Notice>
      )}
    </>
  );
}

function useFound(text: string | undefined, limit: number) {
  const depth = textParam(useParams(), "depth");
  return useQuery({ ...once<Found>(withQuery("/find", { q: text, limit, depth })), enabled: !!text, gcTime: 0 });
}

/** People type "order #4711", and the ID is the last word with a digit. */
function idWithin(text: string): string | undefined {
  const word = text
    .split(/\s+/)
    .findLast((it) => /\d/.test(it))
    ?.replace(/^[^\p{L}\d]+|[^\p{L}\d]+$/gu, "");
  return word === text ? undefined : word;
}

function NoHits({ found, text, limit }: { found: Found; text: string; limit: number }) {
  const id = idWithin(text);
  const second = useFound(id, limit);
  if (second.isLoading) return <Loading />;
  if (id && second.data?.hits.length) {
    return (
      <>
        <h2>
          Nothing matches “{text}”, so this is for “{id}”
        </h2>
        <Hits found={second.data} text={id} limit={limit} />
      </>
    );
  }
  return (
    <>
      <Empty icon={SearchX} title={`Nothing matches “${text}”`}>
        <p>Check the spelling, or try a part of it. Capitals make no difference.</p>
        <button className="button" onClick={() => void refreshAll()}>
          Search again
        </button>
      </Empty>
      <RejectsMentioning text={id ?? text} />
      <Assurance text={id ?? text} found={found} />
    </>
  );
}

export function Findings({ text, lists }: { text: string; lists: boolean }) {
  const limit = Math.min(MOST_HITS, Number(useParams().get("limit")) || FIRST_HITS);
  const [found, activities, hitLink] = [useFound(text, limit), useActivities(), useHitLink()];
  const only = !lists && found.data && meant(found.data, activities.data);
  const target = only && `${hitLink(only)}&${new URLSearchParams({ q: text }).toString()}`;
  useEffect(() => {
    if (target) navigate(target, { replace: true });
  }, [target]);
  if (target || activities.isPending) return <Loading />;
  return (
    <Loaded query={found}>
      {(reply) =>
        reply.hits.length > 0 ? (
          <Hits found={reply} text={text} limit={limit} />
        ) : (
          <NoHits found={reply} text={text} limit={limit} />
        )
      }
    </Loaded>
  );
}

export function FindPage() {
  const params = useParams();
  const text = params.get("q")?.trim() ?? "";
  return (
    <Page title="Find" shape="narrow">
      <FindBox large initial={text} />
      {text && <Findings text={text} lists={params.has("list")} />}
    </Page>
  );
}
