import { useQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { once } from "../../api/queries";
import type { Audit, AuditEntry } from "../../api/types";
import { preciseTime } from "../../lib/format";
import { change, textParam, useParams, withQuery } from "../../lib/router";
import { Time } from "../../ui/bits";
import { Select } from "../../ui/inputs";
import { Table } from "../../ui/layout";
import { CursorPager } from "../../ui/Pager";
import { SearchBox } from "../../ui/SearchBox";
import { Empty, Loaded } from "../../ui/states";

const PAGE_ROWS = 50;

const ACTIONS: Record<AuditEntry["action"], string> = {
  "sign-in": "Sign-in",
  grant: "Change of access",
  deploy: "Deployment",
  alert: "Change of an alert",
  "read-body": "Reading of bodies",
  replay: "Replay",
  discard: "Discarding",
  close: "Closing",
  erase: "Erasure",
};

/** A first deployment would fill the page. */
const LONG_CHARS = 400;

function Row({ entry: { at, who, address, action, what, outcome } }: { entry: AuditEntry }) {
  return (
    <tr>
      <td>
        <Time at={at} format={preciseTime} />
      </td>
      <td>
        <div className="as-typed phrase">{who}</div>
        <div className="quiet small">{address}</div>
      </td>
      <td className="unbroken">
        {ACTIONS[action]} {outcome === "failed" && <span className="badge bad">Failed</span>}
        {outcome === "started" && <span className="badge warning">Not finished</span>}
      </td>
      <td className="wordy as-typed">
        {what.length > LONG_CHARS ? (
          <details>
            <summary>{what.slice(0, LONG_CHARS / 4)}…</summary>
            {what}
          </details>
        ) : (
          what
        )}
      </td>
    </tr>
  );
}

export function AuditLog() {
  const params = useParams();
  const [action, q, before] = ["action", "q", "before"].map((name) => textParam(params, name));
  const query = useQuery(once<Audit>(withQuery("/audit", { action, q, before, limit: PAGE_ROWS })));
  return (
    <>
      <div className="row">
        <Select
          aria-label="Action"
          options={[["", "All actions"], ...Object.entries(ACTIONS)]}
          value={action ?? ""}
          set={(it) => change({ action: it || null, before: null })}
        />
        <SearchBox label="Who or what" placeholder="Who or what…" cursor="before" />
        <p className="quiet aside">Newest first. An erasure is found by the whole ID.</p>
      </div>
      <Loaded query={query}>
        {({ entries, next }) => (
          <>
            {entries.length === 0 ? (
              <Empty icon={ScrollText} title={before ? "There are no more" : "No entry matches"} />
            ) : (
              <div className="card">
                <Table label="Audit log" head={["Time", "Who", "Action", "What"]}>
                  {entries.map((entry) => (
                    <Row key={entry.number} entry={entry} />
                  ))}
                </Table>
              </div>
            )}
            <CursorPager param="before" next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}
