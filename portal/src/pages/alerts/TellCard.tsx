import { useChannels, type AlertRule, type Priority } from "../../api/alerts";
import { Checkbox, Field, Input, Select } from "../../ui/inputs";
import { Card } from "../../ui/layout";
import { toggled } from "../../ui/Menu";
import type { Editing } from "../designer/fields";
import { Line, OptionalSpan } from "./fields";
import { kindOf } from "./rule";
import { useWhyNoMail } from "./Subscribers";

export interface Draft {
  name: string;
  rule: AlertRule;
  public: boolean;
  /** With commas between them. */
  owners: string;
  subscribed: boolean;
}

const PRIORITIES = [
  ["low", "Low"],
  ["medium", "Medium"],
  ["high", "High"],
] as const;

function Recipients({ value: draft, set }: Editing<Draft>) {
  const [notify, whyNoMail] = [draft.rule.notify ?? [], useWhyNoMail()];
  const channels = new Set([...(useChannels().data?.channels ?? []).map(({ name }) => name), ...notify]);
  return (
    <Line label="Send it to">
      {whyNoMail === null && (
        <Checkbox
          label="Me, by e-mail"
          checked={draft.subscribed}
          set={(subscribed) => set({ ...draft, subscribed })}
        />
      )}
      {[...channels].map((name) => (
        <Checkbox
          key={name}
          label={name}
          checked={notify.includes(name)}
          set={() => set({ ...draft, rule: { ...draft.rule, notify: toggled(notify, name) } })}
        />
      ))}
      <p className="quiet small whole">Notices always show in the portal. {whyNoMail}</p>
    </Line>
  );
}

export function TellCard({ value: draft, set }: Editing<Draft>) {
  const { rule } = draft;
  const edit = (change: AlertRule) => set({ ...draft, rule: { ...rule, ...change } });
  const { kind, isAboutServer } = kindOf(rule);
  return (
    <Card title="Whom to tell">
      <Line label="Name">
        <Input
          aria-label="Name"
          className="whole"
          required
          maxLength={128}
          value={draft.name}
          set={(name) => set({ ...draft, name })}
        />
      </Line>
      <Line label="Message">
        <textarea
          aria-label="Message"
          rows={2}
          placeholder="What to do about it. It goes into each notice."
          value={rule.message ?? ""}
          onChange={(event) => edit({ message: event.target.value })}
        />
      </Line>
      <Line label="Priority">
        <Select
          aria-label="Priority"
          options={PRIORITIES}
          value={rule.priority ?? "medium"}
          set={(it) => edit({ priority: it as Priority })}
        />
      </Line>
      <Recipients value={draft} set={set} />
      <Line label="Seen by">
        <Select
          aria-label="Seen by"
          options={[
            ["private", "Private: only its owners"],
            ["public", "Public: all who read the same instances"],
          ]}
          value={draft.public ? "public" : "private"}
          set={(it) => set({ ...draft, public: it === "public" })}
        />
      </Line>
      <details>
        <summary>Owners and limits</summary>
        <div className="stack limits">
          <Field label="Owners" hint="The users who may change it, with commas between them. Its maker by default.">
            <Input value={draft.owners} set={(owners) => set({ ...draft, owners })} />
          </Field>
          <div className="field">
            <OptionalSpan
              label="At most one notice every"
              start="1 hours"
              value={rule.at_most_every}
              set={(at_most_every) => edit({ at_most_every })}
            />
            <small>
              What fires meanwhile is gathered. Otherwise{" "}
              {kind === "rejects" ? "there is one an hour" : "20 go at once, and then one a minute"}.
            </small>
          </div>
          {!isAboutServer && (
            <div className="field">
              <OptionalSpan
                label="Ignore what is older than"
                start="30 days"
                value={rule.ignore_older_than}
                set={(ignore_older_than) => edit({ ignore_older_than })}
              />
              <small>Older events and deadlines are history, and fire nothing. Otherwise the limit is 30 days.</small>
            </div>
          )}
        </div>
      </details>
    </Card>
  );
}
