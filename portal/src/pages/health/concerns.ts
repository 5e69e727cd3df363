import type { Status } from "../../api/types";
import { counted, listed, secondsBetween, sentence, span } from "../../lib/format";
import { healthLink } from "../../lib/links";
import type { Tone } from "../../ui/states";

/** A smaller backlog is gone within a second or so. */
const NOTABLE_BACKLOG = 100_000;
const LISTED_SOURCES = 5;

export interface Concern {
  tone: Tone;
  text: string;
  to: string;
}

/** A sentence, if any source is silent. */
export function silentSources({ sources, now }: Status): string | undefined {
  const silent = sources.filter((source) => source.silent);
  const named = silent
    .slice(0, LISTED_SOURCES)
    .map((it) => `${it.name} for ${span(secondsBetween(it.last_received_at, now), "long")}`);
  const more = silent.length > LISTED_SOURCES ? [counted(silent.length - LISTED_SOURCES, "other source")] : [];
  return silent.length > 0 ? `No event has been accepted from ${listed([...named, ...more])}.` : undefined;
}

/** What someone should look at, the gravest first. */
export function concerns(status: Status, openNotes = 0): Concern[] {
  const { faults, backlog, rejected } = status;
  const silent = silentSources(status);
  const concern = (holds: boolean, tone: Tone, text: string, to = "/health") => (holds ? [{ tone, text, to }] : []);
  return [
    ...faults.flatMap((fault) => concern(true, "bad", sentence(fault))),
    ...concern(
      backlog >= NOTABLE_BACKLOG,
      "warning",
      `${counted(backlog, "event is", "events are")} accepted and not yet visible.`,
    ),
    ...concern(!!silent, "warning", silent ?? ""),
    ...concern(
      rejected > 0,
      "warning",
      `${counted(rejected, "event was rejected, and waits", "events were rejected, and wait")} for correction.`,
      healthLink("rejects"),
    ),
    ...concern(openNotes > 0, "info", `${counted(openNotes, "note asks", "notes ask")} for help.`, healthLink("notes")),
  ];
}

export const worst = (all: Concern[]): Tone => all[0]?.tone ?? "good";
