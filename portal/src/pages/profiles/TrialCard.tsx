import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { call } from "../../api/client";
import type { Event, Tried, TriedProfile } from "../../api/types";
import { counted, number, preciseTime, sentence } from "../../lib/format";
import { useSettled } from "../../lib/hooks";
import { Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Loading, Notice } from "../../ui/states";
import { Mistakes, TYPING_MS } from "../designer/ChangesCard";
import { filesOf } from "../designer/DeployCard";
import { propertyText } from "../messages/Properties";
import { contentFault, profileFile, type ProfileDraft } from "./profileDraft";
import { asMessage, type Sample } from "./sample";

const LISTED_EVENTS = 20;
const LISTED_ERRORS = 5;

function Entry({ event }: { event: Event }) {
  const { activity, id, at, milestone, begin, end, data = {}, related = [] } = event;
  const facts = [
    ...Object.entries(data).map(([name, value]) => [name, propertyText(value)]),
    ...(event.continue ?? []).map((token) => ["Continues as", token]),
    ...related.map((other) => ["Related to", `${other.activity} ${other.id}`]),
  ];
  return (
    <li>
      <div className="row apart">
        <span>
          {activity} <strong>{id}</strong> {milestone && `reaches ${milestone}`}
        </span>
        <span className="quiet small">{at && (Date.parse(at) ? <Time at={at} format={preciseTime} /> : at)}</span>
      </div>
      <ul className="details">
        {begin && <li className="badge">Start</li>}
        {facts.map(([name, value], index) => (
          <li key={index}>
            {name} <span className="value as-typed">{value}</span>
          </li>
        ))}
        {end && <li className="badge">Last under this ID</li>}
      </ul>
    </li>
  );
}

function Result({ tried: { mismatch, events, event_count, errors } }: { tried: TriedProfile }) {
  if (mismatch) {
    return (
      <Notice tone="warning">
        <strong>It does not apply to this sample.</strong> {sentence(mismatch)}
      </Notice>
    );
  }
  return (
    <>
      {errors.slice(0, LISTED_ERRORS).map((error, index) => (
        <Notice key={index} tone="bad">
          <strong>This would be a reject.</strong> {sentence(error)}
        </Notice>
      ))}
      {errors.length > LISTED_ERRORS && <p className="quiet">There would be more rejects than these.</p>}
      <p className="quiet">
        It would send {counted(event_count, "event")}.
        {event_count > LISTED_EVENTS && ` These are the first ${number(LISTED_EVENTS)}.`}
      </p>
      <ol className="list">
        {events.slice(0, LISTED_EVENTS).map((event, index) => (
          <Entry key={index} event={event} />
        ))}
      </ol>
    </>
  );
}

/** What the draft would make of the sample. */
export function TrialCard({ draft, sample: { message, own } }: { draft: ProfileDraft; sample: Sample }) {
  // It can be tried before it has a name.
  const name = draft.name.trim() || "Draft";
  const fault = contentFault(draft);
  const files = filesOf({ name, file: profileFile({ ...draft, name }), fault });
  const trial = { files, profile: name, message, sample: own && asMessage(own, draft.profile) };
  const current = JSON.stringify([trial, own?.serial]);
  const settled = useSettled(current, TYPING_MS);
  const { data, error, isPlaceholderData, isPending } = useQuery({
    queryKey: ["/profile-trials", current],
    queryFn: ({ signal }) =>
      call<Tried>("/profile-trials", { ...trial, sample: own && { ...trial.sample, body_base64: own.base64 } }, signal),
    enabled: !fault && settled === current,
    placeholderData: keepPreviousData,
  });
  const isStale = !fault && (isPending || isPlaceholderData);
  return (
    <Card title="Preview">
      <div className={`stack tight ${isStale ? "outdated" : ""}`} aria-busy={isStale}>
        {fault ? (
          <p className="quiet">{fault}</p>
        ) : error ? (
          <Mistakes error={error} />
        ) : !data ? (
          <Loading lines={1} />
        ) : (
          data.profiles.map((it, index) => <Result key={index} tried={it} />)
        )}
      </div>
    </Card>
  );
}
