import { Download, RotateCw } from "lucide-react";
import { useMemo, useState } from "react";
import { call } from "../../api/client";
import { parseJson, type Value } from "../../api/json";
import { useMay } from "../../api/me";
import type { Receipt, Reject } from "../../api/types";
import { download } from "../../lib/download";
import { counted, preciseTime, sentence, shortened } from "../../lib/format";
import { useEdited } from "../../lib/hooks";
import { ActionButton, Dialog, Opener } from "../../ui/actions";
import { Time } from "../../ui/bits";
import { Notice } from "../../ui/states";
import { NoBodies } from "../messages/NoBodies";

const HEADING_CHARACTERS = 120;
export const EXAMPLE_CHARACTERS = 800;
/** A message may have megabytes, and a box that holds them is slow. */
const EDITED_CHARACTERS = 20_000;

export const replay = (rejects: { id: number; text?: string }[]) => call<Receipt>("/rejects/replay", { rejects });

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

export function RejectEntry({ reject: { id, text, error, received_at, is_message } }: { reject: Reject }) {
  const { operate, readBodies } = useMay();
  const isWithheld = is_message && !readBodies;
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
        <h2>{isWithheld ? "A message" : heading}</h2>
        <p>{sentence(error)}</p>
      </div>
      {isWithheld ? (
        <NoBodies>That includes the text of a rejected message.</NoBodies>
      ) : isEditable ? (
        <textarea
          className="mono reject"
          aria-label={`The ${what}`}
          spellCheck={false}
          readOnly={!operate}
          value={edited}
          onChange={(event) => setEdited(event.target.value)}
        />
      ) : (
        <>
          <pre>{shortened(text, EXAMPLE_CHARACTERS)}</pre>
          <div className="row">
            <span className="quiet">This is the start of {counted(text.length, "character")}.</span>
            <button className="button" onClick={() => setEditable(true)}>
              {operate ? "Edit" : "Show"} all of it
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
        {operate && (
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
        )}
      </div>
    </li>
  );
}
