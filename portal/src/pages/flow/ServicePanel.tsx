import { Columns2 } from "lucide-react";
import { useMay } from "../../api/me";
import type { FlowService, TrackedRecord, TrackedRecords } from "../../api/types";
import { bytes, counted, preciseTime, sentence } from "../../lib/format";
import { flowLink, messagesLink } from "../../lib/links";
import { StateBadge, Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Pager } from "../../ui/Pager";
import { Notice } from "../../ui/states";
import { Properties } from "../messages/Properties";
import { deedOf, SKEW } from "../messages/words";
import { bodyChoice, bodyKeyOf } from "./choice";
import { timeTaken } from "./ServiceList";

export const RECORDS_AT_ONCE = 50;

function Entry({ record }: { record: TrackedRecord }) {
  const { type, error, body, body_withheld } = record;
  const key = bodyKeyOf(record);
  return (
    <li>
      <div className="row apart">
        <span>
          <strong>{deedOf(record)}</strong>{" "}
          {type && (
            <Link className="plain value" to={messagesLink({ type })}>
              {type}
            </Link>
          )}
        </span>
        <span className="quiet small">
          <Time at={record.at} format={preciseTime} />
        </span>
      </div>
      {key && (
        <div className="row apart">
          <Link to={bodyChoice(key)}>{key.id}</Link>
          <span className="quiet small">{body && bytes(body.bytes)}</span>
        </div>
      )}
      {body_withheld && <div className="quiet small">Its body is not kept. {sentence(body_withheld)}</div>}
      {error && <div className="error-text">Error: {error}</div>}
      <Properties properties={record.properties} />
    </li>
  );
}

interface Props {
  instance: string;
  /** Absent if it is on another page of the flow. */
  summary?: FlowService;
  page: TrackedRecords;
  offset: number;
}

export function ServicePanel({ instance, summary, page: { records, total, next_offset }, offset }: Props) {
  const { service, state } = records[0] ?? summary ?? {};
  const [taken, given] = ["in", "out"].map((direction) => bodyKeyOf(records.find((it) => it.direction === direction)));
  const { readBodies } = useMay();
  const took = summary && timeTaken(summary);
  return (
    <Card title="Service instance" actions={state && <StateBadge state={state} />}>
      <dl className="facts">
        <dt>Service</dt>
        <dd>
          <Link className="plain as-typed value" to={messagesLink({ service })}>
            {service ?? "Not known"}
          </Link>{" "}
          <span className="quiet">{summary?.kind && `(${summary.kind})`}</span>
        </dd>
        <dt>ID</dt>
        <dd>
          <Link className="plain as-typed value" to={flowLink(instance)} title="Show the flow of this service instance">
            {instance}
          </Link>
        </dd>
        {summary?.trace && (
          <>
            <dt>Trace</dt>
            <dd>
              <Link className="plain as-typed value" to={flowLink(summary.trace)} title="Show the whole trace">
                {summary.trace}
              </Link>
            </dd>
          </>
        )}
        {took && (
          <>
            <dt>Took</dt>
            <dd>{took}</dd>
          </>
        )}
        {summary?.error && !records.some((record) => record.error === summary.error) && (
          <>
            <dt>Error</dt>
            <dd className="error-text">{summary.error}</dd>
          </>
        )}
      </dl>
      {summary?.before_parent && <Notice tone="warning">{SKEW}</Notice>}
      <div className="row apart">
        <h3>{counted(total, "record")}</h3>
        {readBodies && taken && given && !summary?.trace && (
          <Link className="button" to={bodyChoice(taken, given)}>
            <Columns2 /> Compare in and out
          </Link>
        )}
      </div>
      <ol className="list">
        {records.map((record, index) => (
          <Entry key={index} record={record} />
        ))}
      </ol>
      <Pager param="records" offset={offset} size={RECORDS_AT_ONCE} next={next_offset} />
    </Card>
  );
}
