import { useInfiniteQuery } from "@tanstack/react-query";
import { Mails, SearchX } from "lucide-react";
import { memo, useMemo } from "react";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import { queryClient } from "../../api/queries";
import type { MessageMatches, MessageSearch, TrackedRecord } from "../../api/types";
import { bytes, counted, preciseTime, sentence, shortened } from "../../lib/format";
import { messagesLink, recordLink } from "../../lib/links";
import { here, jsonParam, navigate, useParams } from "../../lib/router";
import { StateBadge, Time } from "../../ui/bits";
import { Card, Page, Table } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Empty, Loaded, Notice } from "../../ui/states";
import "./messages.css";
import { NoBodies } from "./NoBodies";
import { Properties } from "./Properties";
import { isNarrowed, SearchForm, TEXT_FIELDS } from "./SearchForm";
import { deedOf } from "./words";

const PATH = "/message-search";
const LISTED_PROPERTIES = 3;
const ERROR_CHARACTERS = 160;
const EXAMPLE = `{"service": "ReceiveOrders", "instance": "s-1", "direction": "in",
 "message": "m-1", "type": "Order", "body": "<Order/>"}`;

const Rows = memo(function Rows({ records }: { records: TrackedRecord[] }) {
  return records.map((record, index) => (
    <tr key={index}>
      <th scope="row">
        <Link className="id clipped" to={recordLink(record)} title={record.message ?? record.instance}>
          {record.message ?? record.instance}
        </Link>
      </th>
      <td>
        <Time at={record.at} format={preciseTime} />
      </td>
      <td>
        <Link className="plain" to={here({ service: record.service })}>
          {record.service}
        </Link>
      </td>
      <td>{deedOf(record)}</td>
      <td>
        {record.type && (
          <Link className="plain id clipped" to={here({ type: record.type })} title={record.type}>
            {record.type}
          </Link>
        )}
      </td>
      <td>
        <StateBadge state={record.state} />
      </td>
      <td className="numeric">{record.body ? bytes(record.body.bytes) : record.body_withheld && "Not kept"}</td>
      <td className="wordy">
        {record.error && <div className="error-text">{shortened(record.error, ERROR_CHARACTERS)}</div>}
        <Properties properties={record.properties} most={LISTED_PROPERTIES} />
      </td>
    </tr>
  ));
});

function NoMatches({ search, isPartial }: { search: MessageSearch; isPartial: boolean }) {
  if (isPartial || isNarrowed(search)) {
    return (
      <Empty icon={SearchX} title={isPartial ? "No match so far" : "No message matches"}>
        <p>
          {isPartial
            ? "Only the newest messages have been searched. Go further, or narrow the search by service or time."
            : "A service, a type and a property must match whole. Capitals make no difference. To find a message by its ID, use Find."}
        </p>
      </Empty>
    );
  }
  return (
    <Empty icon={Mails} title="No message is tracked yet">
      <p>
        Services report what they take in and put out to <code>/api/v1/messages</code>, or export OpenTelemetry traces
        to <code>/v1/traces</code>. This is one record:
      </p>
      <pre>{EXAMPLE}</pre>
    </Empty>
  );
}

function Matches({ search }: { search: MessageSearch }) {
  const query = useInfiniteQuery({
    queryKey: [PATH, search],
    queryFn: ({ pageParam, signal }) => call<MessageMatches>(PATH, { ...search, after: pageParam }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    gcTime: 0,
    refetchOnReconnect: false,
  });
  const { hasNextPage, isFetchingNextPage, fetchNextPage } = query;
  return (
    <Loaded query={query}>
      {({ pages }) => {
        const count = pages.reduce((sum, page) => sum + page.records.length, 0);
        return (
          <>
            {[...new Set(pages.flatMap((page) => page.not_searched ?? []))].map((text) => (
              <Notice key={text} tone="info">
                <strong>Not searched:</strong> {sentence(text)}
              </Notice>
            ))}
            {count === 0 ? (
              <NoMatches search={search} isPartial={hasNextPage} />
            ) : (
              <Card title={`${hasNextPage ? "The newest " : ""}${counted(count, "record")}`}>
                <Table
                  label="Records"
                  head={["Message", "Time", "Service", "Event", "Type", "State", { numeric: "Body" }, "Details"]}
                >
                  {pages.map((page, index) => (
                    <Rows key={index} records={page.records} />
                  ))}
                </Table>
              </Card>
            )}
            {hasNextPage && (
              <button
                className="button"
                aria-busy={isFetchingNextPage}
                onClick={() => void fetchNextPage({ cancelRefetch: false })}
              >
                {isFetchingNextPage ? "Searching…" : "Search older messages"}
              </button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

export function MessagesPage() {
  const [params, { readBodies }] = [useParams(), useMay()];
  const search = useMemo(
    (): MessageSearch => ({
      ...Object.fromEntries(TEXT_FIELDS.map((name) => [name, params.get(name) || undefined])),
      properties: jsonParam(params, "properties"),
    }),
    [params],
  );
  function run(next: MessageSearch) {
    const to = messagesLink(next);
    // The same search again is for what has come since.
    if (to === messagesLink(search)) void queryClient.resetQueries({ queryKey: [PATH] });
    else navigate(to);
  }
  return (
    <Page title="Messages">
      <SearchForm search={search} run={run} />
      {search.text && !readBodies ? (
        <NoBodies>
          This search looks for text in them. <Link to={here({ text: null })}>Search without the text</Link>
        </NoBodies>
      ) : (
        <Matches search={search} />
      )}
    </Page>
  );
}
