import { useQuery } from "@tanstack/react-query";
import { Ellipsis } from "lucide-react";
import { useState } from "react";
import { activityPath, call } from "../../api/client";
import { useMay } from "../../api/me";
import { once } from "../../api/queries";
import type { Erased, Instance } from "../../api/types";
import { counted } from "../../lib/format";
import { flowLink } from "../../lib/links";
import { navigate } from "../../lib/router";
import { Dialog } from "../../ui/actions";
import { Field, Input } from "../../ui/inputs";
import { Link } from "../../ui/Link";
import { Menu } from "../../ui/Menu";
import { Popover } from "../../ui/Popover";
import { Loaded } from "../../ui/states";
import { CloseDialog } from "./CloseDialog";

/** The server lists no more than these. */
const MOST_SHARED = 100;

function ServiceInstances({ own, shared }: { own: number; shared: string[] }) {
  return (
    <>
      {own > 0 && (
        <p>
          It also deletes {counted(own, "service instance")} that handled only its messages, with the bodies that
          nothing else has.
        </p>
      )}
      {shared.length > 0 && (
        <details>
          <summary>
            {shared.length >= MOST_SHARED && "At least "}
            {counted(shared.length, "service instance")} handled other messages too, and will stay
          </summary>
          <ul className="details">
            {shared.map((id) => (
              <li key={id}>
                <Link to={flowLink(id)}>{id}</Link>
              </li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}

function EraseDialog({ instance: { activity, id, first_at }, close }: { instance: Instance; close: () => void }) {
  const [typed, setTyped] = useState("");
  const [path, which] = [`${activityPath(activity)}/erase`, { id, at: first_at }];
  const trial = useQuery({ ...once<Erased>(path, { ...which, dry_run: true }), gcTime: 0 });
  async function erase() {
    await call(path, which);
    navigate("/", { replace: true });
    return `${activity} ${id} is erased`;
  }
  return (
    <Dialog
      title={`Erase ${activity} ${id}?`}
      confirm="Erase for good"
      danger
      disabled={!trial.data || typed.trim().toLowerCase() !== "erase"}
      action={erase}
      close={close}
    >
      <Loaded query={trial}>
        {({ events, ids, rejects, other_rejects, service_instances, shared_service_instances }) => (
          <>
            <p>
              This deletes {counted(events, "event")} under {counted(ids.length, "ID")},{" "}
              {counted(rejects, "rejected event")} and its notes, from the archive too. It cannot be undone.
              {other_rejects > 0 && (
                <strong>
                  {" "}
                  {counted(other_rejects, "other rejected event names", "other rejected events name")} its IDs and will
                  stay. Discard those under Health if they are about it.
                </strong>
              )}
            </p>
            <ServiceInstances own={service_instances} shared={shared_service_instances} />
          </>
        )}
      </Loaded>
      <Field label="Type “erase” to confirm">
        <Input value={typed} set={setTyped} />
      </Field>
    </Dialog>
  );
}

export function MoreActions({ instance }: { instance: Instance }) {
  const [open, setOpen] = useState<"close" | "erase">();
  const may = useMay();
  const close = () => setOpen(undefined);
  // Closing takes an ID's latest run. One that has not ended is always that, even if the instance's own ID was reused.
  const openId = instance.waiting_for[0] ?? instance.id;
  const choices = [
    ...(may.operate && instance.status !== "completed"
      ? [{ label: "Mark as completed…", pick: () => setOpen("close") }]
      : []),
    ...(may.admin ? [{ label: "Erase…", pick: () => setOpen("erase") }] : []),
  ];
  if (choices.length === 0 && !open) return null;
  return (
    <>
      <Popover aria-label="More actions" title="More actions" face={<Ellipsis />}>
        {(hide) => <Menu choices={choices} close={hide} />}
      </Popover>
      {open === "close" && <CloseDialog activity={instance.activity} which={{ ids: [openId] }} close={close} />}
      {open === "erase" && <EraseDialog instance={instance} close={close} />}
    </>
  );
}
