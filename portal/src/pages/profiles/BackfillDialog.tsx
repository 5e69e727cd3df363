import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../../api/client";
import type { Backfilled } from "../../api/types";
import { counted } from "../../lib/format";
import { Dialog } from "../../ui/actions";
import { Field, TimeInput } from "../../ui/inputs";
import { Failure, Notice } from "../../ui/states";

function Forecast({ outcome: { matched, events, rejected, without_body, without_property } }: { outcome: Backfilled }) {
  return (
    <Notice tone={rejected + without_body + without_property > 0 ? "warning" : "info"}>
      It applies to {counted(matched, "record")}, and would give {counted(events, "event")} and{" "}
      {counted(rejected, "reject")}.
      {without_body > 0 && ` It would leave out ${counted(without_body, "record")} with no stored body.`}
      {without_property > 0 &&
        ` It would leave out ${counted(without_property, "record")} with a needed property that was not kept.`}
    </Notice>
  );
}

export function BackfillDialog({ name, close }: { name: string; close: () => void }) {
  const [period, setPeriod] = useState<{ from?: string; to?: string }>({});
  const run = (dry_run: boolean) =>
    call<Backfilled>(`/profiles/${encodeURIComponent(name)}/backfill`, { ...period, dry_run });
  const trial = useMutation({ mutationFn: () => run(true) });
  const bound = (key: "from" | "to") => ({
    value: period[key] ?? "",
    set(value: string) {
      setPeriod({ ...period, [key]: value || undefined });
      trial.reset();
    },
  });
  async function fill() {
    const { events, rejected } = await run(false);
    return `History is filled: ${counted(events, "event")} and ${counted(rejected, "reject")}`;
  }
  return (
    <Dialog
      title={`Run ${name} over stored messages`}
      confirm="Fill history"
      disabled={!trial.data?.matched}
      action={fill}
      close={close}
    >
      <p>Events that are there already change nothing. Leave the times empty for all stored messages.</p>
      <div className="form-grid">
        <Field label="From">
          <TimeInput {...bound("from")} />
        </Field>
        <Field label="Before">
          <TimeInput {...bound("to")} />
        </Field>
      </div>
      <div className="row">
        <button
          type="button"
          className="button"
          aria-busy={trial.isPending}
          disabled={trial.isPending}
          onClick={() => trial.mutate()}
        >
          {trial.isPending ? "Counting…" : "Dry run"}
        </button>
        <span className="quiet">This comes first, and stores nothing.</span>
      </div>
      <div aria-live="polite">{trial.data && <Forecast outcome={trial.data} />}</div>
      {trial.error && <Failure error={trial.error} />}
    </Dialog>
  );
}
