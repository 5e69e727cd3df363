import { BellOff } from "lucide-react";
import { useRef } from "react";
import { subscribe, useAlerts, type Alert, type AlertRule } from "../../api/alerts";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import { alertsLink } from "../../lib/links";
import { jsonParam, navigate, useParams } from "../../lib/router";
import { useAction } from "../../ui/actions";
import { Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Empty, Failure, Loaded, Notice } from "../../ui/states";
import { useDraft } from "../designer/useDraft";
import { entriesOf, lacking, ruleToSend, withoutNulls } from "./rule";
import { useWhyNoMail } from "./Subscribers";
import { TellCard, type Draft } from "./TellCard";
import { TrialCard } from "./TrialCard";
import { WatchCard } from "./WatchCard";

const LIST = alertsLink({ tab: "alerts" });

function Editor({ stored, number }: { stored: Draft; number?: number }) {
  const { draft, setDraft, isBehind } = useDraft(stored);
  const mayGetMail = useWhyNoMail() === null;
  // If subscribing fails, the alert exists all the same, and saving again must not make another.
  const savedAs = useRef(number);
  const saving = useAction(
    async () => {
      const [name, owners, { subscribed }] = [draft.name.trim(), entriesOf(draft.owners), draft];
      const body = {
        name,
        rule: ruleToSend(draft.rule),
        public: draft.public,
        owners: owners.length > 0 ? owners : undefined,
      };
      const alert = await call<Alert>(savedAs.current === undefined ? "/alerts" : `/alerts/${savedAs.current}`, body);
      savedAs.current = alert.number;
      if (mayGetMail && subscribed !== alert.subscribed) await subscribe(alert, { subscribed });
      return `${name} is saved`;
    },
    () => navigate(LIST, { replace: true }),
  );
  // It is no form, since the editor of a condition inside it is one.
  const inputs = useRef<HTMLDivElement>(null);
  function save() {
    const all = inputs.current?.querySelectorAll<HTMLInputElement>("input, select") ?? [];
    if ([...all].every((input) => input.reportValidity())) saving.mutate();
  }
  const lacks = lacking(draft.rule);
  return (
    <div className="columns">
      <div className="stack" ref={inputs}>
        {isBehind && <Notice tone="warning">Someone has changed this alert meanwhile. Saving would undo that.</Notice>}
        <WatchCard value={draft.rule} set={(rule) => setDraft({ ...draft, rule })} />
        <TellCard value={draft} set={setDraft} />
        {saving.error && <Failure error={saving.error} />}
        <div className="row end">
          <Link className="button" to={LIST}>
            Cancel
          </Link>
          <button className="button primary" title={lacks} disabled={!!lacks || saving.isPending} onClick={save}>
            Save the alert
          </button>
        </div>
      </div>
      <TrialCard rule={draft.rule} />
    </div>
  );
}

function NotYours() {
  return (
    <Empty icon={BellOff} title="You cannot edit this alert">
      <p>Only its owners can, unless it has been deleted or comes from the definitions.</p>
    </Empty>
  );
}

function Existing({ number }: { number: number }) {
  return (
    <Loaded query={useAlerts()}>
      {({ alerts }) => {
        const alert = alerts.find((it) => it.number === number);
        if (!alert?.may_change || alert.deployed) return <NotYours />;
        const { name, rule, owners, subscribed } = alert;
        const stored = { name, rule: withoutNulls(rule), public: alert.public, owners: owners.join(", "), subscribed };
        return <Editor key={number} stored={stored} number={number} />;
      }}
    </Loaded>
  );
}

export function EditorPage() {
  const [params, { keep }] = [useParams(), useMay()];
  const edited = params.get("edit");
  const rule = withoutNulls(jsonParam<AlertRule>(params, "new") ?? {});
  return (
    <Page title={edited ? "Edit an alert" : "New alert"} trail={<Link to={LIST}>Alerts</Link>} shape="narrow">
      {edited ? (
        <Existing number={Number(edited)} />
      ) : keep ? (
        <Editor stored={{ name: params.get("name") ?? "", rule, public: false, owners: "", subscribed: true }} />
      ) : (
        <Notice tone="info">To make an alert, sign in as a user.</Notice>
      )}
    </Page>
  );
}
