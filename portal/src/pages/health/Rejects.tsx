import { useQuery } from "@tanstack/react-query";
import { CircleCheck, Download, RotateCw } from "lucide-react";
import { useMemo, useState } from "react";
import { call } from "../../api/client";
import { parseJson, type Value } from "../../api/json";
import { live } from "../../api/queries";
import type { Receipt, Reject, Rejects as RejectsPage, Status } from "../../api/types";
import { download } from "../../lib/download";
import { counted, number, preciseTime, sentence, shortened } from "../../lib/format";
import { useEdited } from "../../lib/hooks";
import { change, here, textParam, useParams, withQuery } from "../../lib/router";
import { ActionButton, Dialog, Opener } from "../../ui/actions";
import { Time } from "../../ui/bits";
import { Field, Input } from "../../ui/inputs";
import { Link } from "../../ui/Link";
import { Empty, Loaded, Notice } from "../../ui/states";

const PAGE_ROWS = 20;
const HEADING_CHARACTERS = 120;
const EXAMPLE_CHARACTERS = 800;
/** A message may have megabytes, and a box that holds them is slow. */
const EDITED_CHARACTERS = 20_000;
const REPLAYED_AT_ONCE = 1000;

const replay = (rejects: { id: number; text?: string }[]) => call<Receipt>("/rejects/replay", { rejects });

const replaced = (text: string, old: string, replacement: string) => (old ? text.split(old).join(replacement) : text);

/** Goes through the rejects that mention `q`. */
async function replayAll(q: string | undefined, old: string, replacement: string): Promise<string> {
  // An event may be accepted and then set aside as a new reject, which must not be met again.
  const started = Date.parse((await call<Status>("/status")).now);
  let [accepted, rejected] = [0, 0];
  for (let after: number | null | undefined; after !== null;) {
    const page: RejectsPage = await call(withQuery("/rejects", { q, after, limit: REPLAYED_AT_ONCE }));
    const due = page.rejects.filter((reject) => Date.parse(reject.received_at) <= started);
    if (due.length === 0) break;
    const receipt = await replay(
      due.map(({ id, text }) => ({
        id,
        text: old && text.includes(old) ? replaced(text, old, replacement) : undefined,
      })),
    );
    accepted += receipt.accepted;
    rejected += receipt.rejected.length;
    after = page.next ?? null;
  }
  return `${number(accepted)} accepted, ${number(rejected)} rejected again`;
}

function ReplayAllDialog({ q, sample, close }: { q?: string; sample: Reject[]; close: () => void }) {
  const [old, setOld] = useState("");
  const [replacement, setReplacement] = useState("");
  const example = old ? sample.find(({ text }) => text.includes(old)) : undefined;
  return (
    <Dialog
      title={q ? `Replay all that mention “${q}”` : "Replay all rejected events"}
      confirm="Replay"
      action={() => replayAll(q, old, replacement)}
      close={close}
    >
      <p>Each is tried again under today's definitions. One that fails again stays as it is.</p>
      <Field
        label="First replace this text"
        hint="Wherever it stands in an event. Leave it empty to try them as they are."
      >
        <Input className="mono" value={old} set={setOld} />
      </Field>
      <Field label="With">
        <Input className="mono" disabled={!old} value={replacement} set={setReplacement} />
      </Field>
      {example && (
        <>
          <p className="quiet">
            One of them would change in {counted(example.text.split(old).length - 1, "place")}, to:
          </p>
          <pre>{replaced(example.text, old, replacement).slice(0, EXAMPLE_CHARACTERS)}</pre>
        </>
      )}
    </Dialog>
  );
}

function headingOf(text: string, isMessage: boolean): string {
  const what = isMessage ? "message" : "event";
  try {
    const { activity, id, source, message, instance, service } = parseJson(text) as Record<string, Value | undefined>;
    const [names, sender] = isMessage
      ? [message ? ["Message", message] : ["Record", instance], service]
      : [[activity, id], source];
    const named = [...names, sender && `from ${String(sender)}`].filter(Boolean).join(" ");
    return named.slice(0, HEADING_CHARACTERS) || "An event with no activity or ID";
  } catch {
    return `Text that is no ${what}`;
  }
}

function Entry({ reject: { id, text, error, received_at, is_message } }: { reject: Reject }) {
  const [edited, setEdited] = useEdited(text);
  const [failure, setFailure] = useState<string>();
  const [isEditable, setEditable] = useState(text.length <= EDITED_CHARACTERS);
  const heading = useMemo(() => headingOf(text, is_message), [text, is_message]);
  const what = is_message ? "message" : "event";
  async function tryAgain() {
    const { rejected, unmapped } = await replay([{ id, text: edited === text ? undefined : edited }]);
    setFailure(rejected[0]?.error);
    if (rejected.length > 0) return undefined;
    return `The ${what} is accepted${unmapped?.length ? ", but a profile could not use all of it" : ""}`;
  }
  return (
    <li className="card">
      <div>
        <h2>{heading}</h2>
        <p>{sentence(error)}</p>
      </div>
      {isEditable ? (
        <textarea
          className="mono reject"
          aria-label={`The ${what}`}
          spellCheck={false}
          value={edited}
          onChange={(event) => setEdited(event.target.value)}
        />
      ) : (
        <>
          <pre>{shortened(text, EXAMPLE_CHARACTERS)}</pre>
          <div className="row">
            <span className="quiet">This is the start of {counted(text.length, "character")}.</span>
            <button className="button" onClick={() => setEditable(true)}>
              Edit all of it
            </button>
            <button className="button" onClick={() => download(`reject-${id}.json`, text)}>
              <Download /> Download
            </button>
          </div>
        </>
      )}
      {failure && <Notice tone="bad">It was rejected again. {sentence(failure)}</Notice>}
      <div className="row apart">
        <span className="quiet small">
          Arrived <Time at={received_at} format={preciseTime} />
        </span>
        <div className="row">
          <Opener face="Discard…">
            {(close) => (
              <Dialog
                title={`Discard this ${what}?`}
                confirm="Discard"
                danger
                action={() => call("/rejects/discard", { ids: [id] }).then(() => "Discarded")}
                close={close}
              >
                <p>What it reports is then lost, unless its sender sends it again.</p>
              </Dialog>
            )}
          </Opener>
          <ActionButton className={`button ${edited === text ? "" : "primary"}`} action={tryAgain}>
            <RotateCw /> {edited === text ? "Replay" : "Replay as corrected"}
          </ActionButton>
        </div>
      </div>
    </li>
  );
}

export function Rejects() {
  const params = useParams();
  const [q, after] = [textParam(params, "q"), textParam(params, "after")];
  const [typed, setTyped] = useEdited(q ?? "");
  const query = useQuery(live<RejectsPage>(withQuery("/rejects", { q, after, limit: PAGE_ROWS })));
  return (
    <>
      <div className="row">
        <form
          onSubmit={(event) => {
            event.preventDefault();
            change({ q: typed || null, after: null });
          }}
        >
          <Input
            type="search"
            aria-label="Text that they mention"
            placeholder="Mentioning…"
            value={typed}
            set={setTyped}
          />
        </form>
        <p className="quiet aside">
          These could not be taken. Correct one in place, or change the definitions, and replay it.
        </p>
        <Opener face="Replay all…" disabled={!query.data?.rejects.length}>
          {(close) => <ReplayAllDialog q={q} sample={query.data?.rejects ?? []} close={close} />}
        </Opener>
      </div>
      <Loaded query={query}>
        {({ rejects, next, total }) => (
          <>
            {rejects.length === 0 && (
              <Empty
                icon={CircleCheck}
                title={
                  total === 0
                    ? "No event is rejected"
                    : after
                      ? "There are no more"
                      : `None of ${counted(total, "rejected event")} mentions that`
                }
              />
            )}
            <ul className="stack rejects">
              {rejects.map((reject) => (
                <Entry key={reject.id} reject={reject} />
              ))}
            </ul>
            <div className="row">
              {after && (
                <Link className="button" to={here({ after: null })}>
                  First page
                </Link>
              )}
              {next && (
                <Link className="button" to={here({ after: next })}>
                  Next
                </Link>
              )}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
