import { useQuery } from "@tanstack/react-query";
import { Rss } from "lucide-react";
import { once } from "../../api/queries";
import type { Feed, Feeds as FeedList } from "../../api/types";
import { shortened } from "../../lib/format";
import { savedLink } from "../../lib/links";
import { withQuery } from "../../lib/router";
import { Time } from "../../ui/bits";
import { Table } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Empty, Loaded } from "../../ui/states";
import { RevokeCell } from "./parts";

const SHOWN_SQL_CHARACTERS = 80;

function Served({ feed: { name, query } }: { feed: Feed }) {
  const { sql, view, activity, pivot } = query;
  return sql ? (
    <Link className="mono" to={withQuery("/sql", { q: sql })}>
      {shortened(sql, SHOWN_SQL_CHARACTERS)}
    </Link>
  ) : (
    <Link to={savedLink({ ...query, name, activity: activity ?? "" })}>
      {pivot ? "Pivot" : "Instances"} of {[activity, view].filter(Boolean).join(" in ")}
    </Link>
  );
}

function Row({ feed, now }: { feed: Feed; now: number }) {
  const { number, name, maker, created_at, expires_at, works } = feed;
  const isExpired = !!expires_at && Date.parse(expires_at) <= now;
  return (
    <tr>
      <th scope="row">
        <div className="phrase">{name}</div>
      </th>
      <td>
        <div className="phrase">
          <Served feed={feed} />
        </div>
      </td>
      <td>
        <div className="phrase">{maker}</div>
        <div className="quiet small">
          <Time at={created_at} />
        </div>
      </td>
      <td>{expires_at ? <Time at={expires_at} /> : "Never"}</td>
      <td>
        <span className={`badge ${works ? "good" : "warning"}`}>
          {works ? "Works" : isExpired ? "Expired" : "Maker has no access"}
        </span>
      </td>
      <RevokeCell
        path={`/feeds/${number}`}
        name={name}
        consequence="The reports that use this address can no longer refresh."
      />
    </tr>
  );
}

/** An admin is told of everyone's, which `maker` narrows. */
export function Feeds({ maker }: { maker?: string }) {
  const query = useQuery(once<FeedList>("/feeds"));
  return (
    <>
      <p className="quiet">
        A feed is a secret address from which Excel or Power BI fetches a result, with its maker's rights.
      </p>
      <Loaded query={query}>
        {({ feeds: all }) => {
          const feeds = all.filter((feed) => maker === undefined || feed.maker === maker);
          return feeds.length === 0 ? (
            <Empty icon={Rss} title="There is no feed yet">
              <p>Make one with “Live address…” under Export, on a list of instances, a pivot or the SQL page.</p>
            </Empty>
          ) : (
            <div className="card">
              <Table label="Feeds" head={["Feed", "Serves", "Made by", "Expires", "State", { numeric: "Change" }]}>
                {feeds.map((feed) => (
                  <Row key={feed.number} feed={feed} now={query.dataUpdatedAt} />
                ))}
              </Table>
            </div>
          );
        }}
      </Loaded>
    </>
  );
}
