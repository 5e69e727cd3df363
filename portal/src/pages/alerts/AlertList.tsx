import { Bell, Ellipsis } from "lucide-react";
import { useState } from "react";
import { subscribe, useAlerts, type Alert } from "../../api/alerts";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import { counted, listed, sentence } from "../../lib/format";
import { alertsLink, newAlertLink } from "../../lib/links";
import { navigate } from "../../lib/router";
import { ActionButton, Dialog } from "../../ui/actions";
import { Time } from "../../ui/bits";
import { Link } from "../../ui/Link";
import { Menu } from "../../ui/Menu";
import { Popover } from "../../ui/Popover";
import { Empty, Loaded, Notice } from "../../ui/states";
import { PriorityBadge } from "./NoticeList";
import { withoutNulls } from "./rule";
import { SubscribersDialog, useWhyNoMail } from "./Subscribers";

function StateBadge({ alert: { enabled, problem, raised } }: { alert: Alert }) {
  if (!enabled) return <span className="badge">Disabled</span>;
  if (problem) return <span className="badge bad">Cannot be judged</span>;
  return raised ? <span className="badge warning">Raised</span> : <span className="badge good">Watching</span>;
}

function Facts({ alert }: { alert: Alert }) {
  const { number, rule, deployed, owners, last_fired_at, unacknowledged } = alert;
  return (
    <ul className="details">
      <li>{deployed ? "From the definitions" : alert.public ? "Public" : "Private"}</li>
      {owners.length > 0 && <li>Owned by {listed(owners)}</li>}
      {!!rule.notify?.length && <li>Sent to {listed(rule.notify)}</li>}
      <li>
        {last_fired_at ? (
          <Link to={alertsLink({ alert: number, all: "1" })}>
            Last fired on <Time at={last_fired_at} />
          </Link>
        ) : (
          "Has not fired"
        )}
      </li>
      {unacknowledged > 0 && (
        <li>
          <Link to={alertsLink({ alert: number })}>{counted(unacknowledged, "open notice")}</Link>
        </li>
      )}
    </ul>
  );
}

function MoreActions({ alert }: { alert: Alert }) {
  const { number, name, rule, deployed, may_change, subscribers } = alert;
  const [open, setOpen] = useState<"delete" | "subscribers">();
  const close = () => setOpen(undefined);
  const isEditable = may_change && !deployed;
  const copy = newAlertLink({ ...withoutNulls(rule), enabled: undefined }, `Copy of ${name}`);
  const choices = [
    { label: "Edit", isOffered: isEditable, pick: () => navigate(alertsLink({ edit: number })) },
    { label: "Make a copy", isOffered: useMay().keep, pick: () => navigate(copy) },
    { label: "Subscribers…", isOffered: subscribers.length > 0, pick: () => setOpen("subscribers") },
    { label: "Delete…", isOffered: isEditable, pick: () => setOpen("delete") },
  ].filter(({ isOffered }) => isOffered);
  if (choices.length === 0) return null;
  return (
    <>
      <Popover aria-label={`More actions for ${name}`} title="More actions" face={<Ellipsis />}>
        {(hide) => <Menu choices={choices} close={hide} />}
      </Popover>
      {open === "subscribers" && <SubscribersDialog alert={alert} close={close} />}
      {open === "delete" && (
        <Dialog
          title={`Delete “${name}”?`}
          confirm="Delete"
          danger
          action={() => call(`/alerts/${number}/delete`, {})}
          close={close}
        >
          <p>It goes for everyone. To stop it only for a while, disable it.</p>
        </Dialog>
      )}
    </>
  );
}

function Entry({ alert, mayGetMail }: { alert: Alert; mayGetMail: boolean }) {
  const { number, name, summary, rule, problem, enabled, subscribed, may_change } = alert;
  async function toggleMail() {
    await subscribe(alert, { subscribed: !subscribed });
    return `You ${subscribed ? "no longer" : "now"} get ${name} by e-mail`;
  }
  async function toggle() {
    await call(`/alerts/${number}/enable`, { enabled: !enabled });
  }
  return (
    <li className="entry">
      <div>
        <div className="row">
          <strong>{name}</strong>
          <StateBadge alert={alert} />
          <PriorityBadge priority={rule.priority} />
        </div>
        <p>{sentence(summary)}</p>
        {problem && <Notice tone="warning">{sentence(problem)}</Notice>}
        <Facts alert={alert} />
      </div>
      <div className="row">
        {(subscribed || mayGetMail) && (
          <ActionButton action={toggleMail}>{subscribed ? "Unsubscribe" : "Subscribe"}</ActionButton>
        )}
        {may_change && <ActionButton action={toggle}>{enabled ? "Disable" : "Enable"}</ActionButton>}
        <MoreActions alert={alert} />
      </div>
    </li>
  );
}

export function AlertList() {
  const whyNoMail = useWhyNoMail();
  return (
    <Loaded query={useAlerts()}>
      {({ alerts }) =>
        alerts.length > 0 ? (
          <>
            <div className="card">
              <ul className="list">
                {alerts.map((alert) => (
                  <Entry key={alert.number} alert={alert} mayGetMail={whyNoMail === null} />
                ))}
              </ul>
            </div>
            {whyNoMail && <p className="quiet small">{whyNoMail}</p>}
          </>
        ) : (
          <Empty icon={Bell} title="There is no alert yet">
            <p>An alert tells you when an instance matches, a milestone is overdue, or a total crosses a line.</p>
          </Empty>
        )
      }
    </Loaded>
  );
}
