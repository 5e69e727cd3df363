import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { activityPath, call } from "../../api/client";
import { once } from "../../api/queries";
import type { Closed } from "../../api/types";
import { counted, listed, number } from "../../lib/format";
import { Dialog } from "../../ui/actions";
import { Field, Input } from "../../ui/inputs";
import { Loaded } from "../../ui/states";

const LISTED_IDS = 5;

interface Props {
  activity: string;
  which: { ids: string[] } | { idle_for: string };
  close: () => void;
}

export function CloseDialog({ activity, which, close }: Props) {
  const [reason, setReason] = useState("");
  const path = `${activityPath(activity)}/close`;
  const trial = useQuery({ ...once<Closed>(path, { ...which, dry_run: true }), gcTime: 0 });
  const action = async () => `Closed ${counted((await call<Closed>(path, { ...which, reason })).closed, "instance")}`;
  return (
    <Dialog
      title="Mark as completed"
      confirm="Mark as completed"
      danger
      disabled={!trial.data?.closed}
      action={action}
      close={close}
    >
      <Loaded query={trial}>
        {({ closed, ids }) => (
          <p>
            {closed === 0
              ? "None of these is unfinished."
              : `This completes ${activity} ${listed([...ids.slice(0, LISTED_IDS), ...(closed > LISTED_IDS ? [`${number(closed - LISTED_IDS)} more`] : [])])}.`}{" "}
            It is recorded in the history with your reason, and cannot be undone. Events that come later still join.
          </p>
        )}
      </Loaded>
      <Field label="Reason">
        <Input required value={reason} set={setReason} />
      </Field>
    </Dialog>
  );
}
