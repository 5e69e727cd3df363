import { useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import { live } from "../../api/queries";
import type { Reject, Rejects as RejectsPage, Status } from "../../api/types";
import { counted, number } from "../../lib/format";
import { textParam, useParams, withQuery } from "../../lib/router";
import { Dialog, Opener } from "../../ui/actions";
import { Field, Input } from "../../ui/inputs";
import { CursorPager } from "../../ui/Pager";
import { SearchBox } from "../../ui/SearchBox";
import { Empty, Loaded } from "../../ui/states";
import { EXAMPLE_CHARACTERS, RejectEntry, replay } from "./RejectEntry";

const PAGE_ROWS = 20;
const REPLAYED_AT_ONCE = 1000;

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

export function Rejects() {
  const [params, { operate }] = [useParams(), useMay()];
  const [q, after] = [textParam(params, "q"), textParam(params, "after")];
  const query = useQuery(live<RejectsPage>(withQuery("/rejects", { q, after, limit: PAGE_ROWS })));
  return (
    <>
      <div className="row">
        <SearchBox label="Text that they mention" placeholder="Mentioning…" cursor="after" />
        <p className="quiet aside">
          These could not be taken.{" "}
          {operate
            ? "Correct one in place, or change the definitions, and replay it."
            : "An operator can correct and replay them."}
        </p>
        {operate && (
          <Opener face="Replay all…" disabled={!query.data?.rejects.length}>
            {(close) => <ReplayAllDialog q={q} sample={query.data?.rejects ?? []} close={close} />}
          </Opener>
        )}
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
                <RejectEntry key={reject.id} reject={reject} />
              ))}
            </ul>
            <CursorPager param="after" next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}
