import { ChevronDown, X } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { useMay } from "../../api/me";
import { bodyBytes, type BodyKey } from "../../api/messages";
import type { FlowService } from "../../api/types";
import { download } from "../../lib/download";
import { bytes, sentence } from "../../lib/format";
import { flowLink, profileLink, storedSample } from "../../lib/links";
import { navigate } from "../../lib/router";
import { DownloadButton } from "../../ui/actions";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { LongText } from "../../ui/LongText";
import { Menu, type Choice } from "../../ui/Menu";
import { Popover } from "../../ui/Popover";
import { Failure, Loading, Notice } from "../../ui/states";
import { deedOf } from "../messages/words";
import { bodyChoice } from "./choice";
import { Comparison } from "./Comparison";
import { useBody, type Body } from "./useBody";

const SHA_CHARACTERS = 12;

/** Senders choose IDs, so one never decides a file's ending. */
const fileName = ({ key, text = "" }: Body) =>
  `${key.id.replace(/[^\w-]+/g, "_").slice(0, 100)}.${/^\s*</.test(text) ? "xml" : /^\s*[[{]/.test(text) ? "json" : "bin"}`;

function Heading({ body }: { body: Body }) {
  const { key, record, text } = body;
  return (
    <div className="row apart body-head">
      <div>
        <Link to={flowLink(key.id, { body: key.id, sha: key.sha256 })} title="Show the flow of this message">
          {key.id}
        </Link>
        {record?.body && (
          <div className="quiet small">
            {record.service}, {deedOf(record).toLowerCase()} · {bytes(record.body.bytes)} ·{" "}
            <span className="hash" title={record.body.sha256}>
              SHA-256 {record.body.sha256.slice(0, SHA_CHARACTERS)}…
            </span>
          </div>
        )}
      </div>
      {text !== undefined && (
        <DownloadButton
          title="The bytes as they are stored"
          save={async () => download(fileName(body), await bodyBytes(key))}
        />
      )}
    </div>
  );
}

function Content({ body: { key, text, error, isLoading, withheld } }: { body: Body }) {
  if (error) return <Failure error={error} />;
  if (isLoading) return <Loading />;
  if (text === undefined)
    return <p className="quiet">No body is stored for this message. {withheld && sentence(withheld)}</p>;
  if (text === "") return <p className="quiet">The body is empty.</p>;
  return <LongText key={key.sha256} label={`Body of ${key.id}`} text={text} />;
}

function Compared({ left, other }: { left: Body; other: BodyKey }) {
  const right = useBody(other);
  const both = (part: (body: Body) => ReactNode) => (
    <div className="halves">
      <div className="stack tight">{part(left)}</div>
      <div className="stack tight">{part(right)}</div>
    </div>
  );
  const apart = both((body) => <Content body={body} />);
  return (
    <>
      {both((body) => (
        <Heading body={body} />
      ))}
      {left.text !== undefined && right.text !== undefined ? (
        <Comparison
          key={`${left.key.sha256} ${right.key.sha256}`}
          left={left.text}
          right={right.text}
          isSame={left.key.sha256 === right.key.sha256}
          apart={apart}
        />
      ) : (
        apart
      )}
    </>
  );
}

const otherVariants = ({ key, variants }: Body) => variants.filter((it) => it.body?.sha256 !== key.sha256);

function comparable(body: Body, services: FlowService[]): Choice[] {
  const pick = (other: BodyKey) => () => navigate(bodyChoice(body.key, other));
  const origins = new Map([
    ...services.flatMap((it) => it.in.map((id) => [id, `into ${it.service}`] as const)),
    ...services.flatMap((it) => it.out.map((id) => [id, `from ${it.service}`] as const)),
  ]);
  origins.delete(body.key.id);
  return [
    ...otherVariants(body).map((it) => ({
      group: "This message, as tracked by",
      label: it.service,
      hint: deedOf(it),
      pick: pick({ id: body.key.id, sha256: it.body?.sha256 }),
    })),
    ...[...origins].map(([id, hint]) => ({ group: "Other messages", label: id, hint, pick: pick({ id }) })),
  ];
}

interface Props {
  shown: BodyKey;
  other?: BodyKey;
  services: FlowService[];
  /** The chosen service instance. */
  chosen?: string;
}

export function Bodies({ shown, other, services, chosen }: Props) {
  const [body, { design }] = [useBody(shown), useMay()];
  const top = useRef<HTMLDivElement>(null);
  const comparedId = other?.id;
  useEffect(() => {
    // The button that asks for a comparison may be far from it.
    if (comparedId !== undefined) top.current?.scrollIntoView({ block: "nearest" });
  }, [comparedId]);
  const actions = (
    <>
      {design && (
        <Link className="button" to={profileLink(undefined, storedSample(shown.id, chosen))}>
          Use in a profile
        </Link>
      )}
      <Popover
        face={
          <>
            Compare with <ChevronDown />
          </>
        }
      >
        {(close) => <Menu choices={comparable(body, services)} close={close} />}
      </Popover>
      {other && (
        <Link className="icon-button" aria-label="Stop comparing" title="Stop comparing" to={bodyChoice(shown)}>
          <X />
        </Link>
      )}
    </>
  );
  return (
    <div ref={top}>
      <Card title={other ? "Comparison" : "Body"} actions={actions}>
        {other ? (
          <Compared left={body} other={other} />
        ) : (
          <>
            <Heading body={body} />
            {otherVariants(body).length > 0 && (
              <Notice tone="info">
                Services tracked different bodies under this ID. “Compare with” shows the others.
              </Notice>
            )}
            <Content body={body} />
          </>
        )}
      </Card>
    </div>
  );
}
