import { useState } from "react";
import { stringify } from "smol-toml";
import { useChannels, type Address, type Channel, type ListedChannel } from "../../api/alerts";
import { call } from "../../api/client";
import { Dialog } from "../../ui/actions";
import { Field, Input, Select } from "../../ui/inputs";
import { NewName } from "../access/parts";
import type { Editing } from "../designer/fields";
import { entriesOf } from "./rule";

export const CHANNEL_KINDS = [
  ["webhook", "Webhook"],
  ["slack", "Slack"],
  ["teams", "Teams"],
  ["email", "E-mail"],
  ["file", "Files"],
] as const;

const ENCRYPTIONS = [
  ["starttls", "STARTTLS"],
  ["tls", "TLS"],
  ["none", "None"],
] as const;

export async function deployChannel(name: string, settings: object): Promise<void> {
  await call("/definitions", {
    files: [{ name: `channel ${name}`, text: stringify({ channels: { [name]: settings } }) }],
  });
}

/** The form keeps what was typed for other kinds, which a channel must not have. TOML has no null. */
function settingsFor(kind: string, { webhook, secret, smtp, encryption, user, password, from, to, folder }: Channel) {
  const settings =
    kind === "file"
      ? { folder }
      : kind === "email"
        ? { smtp, encryption, user, password: user && password, from, to: entriesOf(to?.join() ?? "") }
        : { webhook, secret, shape: kind === "webhook" ? undefined : kind };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value));
}

/** `plain` has the value itself. The others say where the server finds it. */
const PLACES = { none: "None", plain: "This URL", env: "In the environment variable", file: "In the file" };
type Place = keyof typeof PLACES;

function Located({
  label,
  places,
  value,
  set,
}: Editing<Address | null | undefined> & { label: string; places: Place[] }) {
  const [place = "none", text = ""] =
    typeof value === "string" ? ["plain", value] : (Object.entries<string>(value ?? {})[0] ?? [places[0]]);
  const put = (place: string, text: string) =>
    set(place === "none" ? undefined : place === "plain" ? text : place === "env" ? { env: text } : { file: text });
  const options = places.map((it) => [it, PLACES[it]] as const);
  return (
    <div className="located">
      <Field label={label}>
        <Select options={options} value={place} set={(it) => put(it, "")} />
      </Field>
      {place !== "none" && (
        <Input
          aria-label={`${label}: ${PLACES[place as Place].toLowerCase()}`}
          type={place === "plain" ? "url" : "text"}
          placeholder={{ plain: "https://…", env: "Its name", file: "Its path" }[place]}
          required
          value={text}
          set={(it) => put(place, it)}
        />
      )}
    </div>
  );
}

function Settings({ kind, value, set }: Editing<Channel> & { kind: string }) {
  const text = (key: "smtp" | "user" | "from" | "folder") => ({
    value: value[key] ?? "",
    set: (it: string) => set({ ...value, [key]: it }),
  });
  const located = (key: "webhook" | "secret" | "password") => ({
    value: value[key],
    set: (it?: Address | null) => set({ ...value, [key]: it }),
  });
  if (kind === "file") {
    return (
      <Field label="Folder" hint="On the server. Each notice becomes a JSON file.">
        <Input required {...text("folder")} />
      </Field>
    );
  }
  if (kind !== "email") {
    return (
      <>
        <Located
          label="Address"
          places={kind === "webhook" ? ["plain", "env", "file"] : ["env", "file"]}
          {...located("webhook")}
        />
        {(kind === "webhook" || value.secret) && (
          <Located label="Signing secret" places={["none", "env", "file"]} {...located("secret")} />
        )}
      </>
    );
  }
  return (
    <>
      <div className="form-grid">
        <Field label="Mail server" hint="A host, or host:port">
          <Input required {...text("smtp")} />
        </Field>
        <Field label="Encryption">
          <Select
            options={ENCRYPTIONS}
            value={value.encryption ?? "starttls"}
            set={(it) => set({ ...value, encryption: it as Channel["encryption"] })}
          />
        </Field>
      </div>
      <Field label="From">
        <Input required {...text("from")} />
      </Field>
      <Field label="To" hint="With commas between them. Subscribers get their own mail besides.">
        <Input value={value.to?.join(", ") ?? ""} set={(it) => set({ ...value, to: [it] })} />
      </Field>
      <Field label="User" hint="If the mail server asks for one.">
        <Input {...text("user")} />
      </Field>
      {value.user && <Located label="Password" places={["env", "file"]} {...located("password")} />}
    </>
  );
}

export function ChannelDialog({ channel, close }: { channel?: ListedChannel; close: () => void }) {
  const [name, setName] = useState(channel?.name ?? "");
  const [kind, setKind] = useState(channel?.kind ?? "webhook");
  const [settings, setSettings] = useState<Channel>(channel?.settings ?? {});
  const taken = useChannels().data?.channels ?? [];
  function changeKind(next: string) {
    setKind(next);
    // Only a plain webhook's address may be written out.
    if (typeof settings.webhook === "string") setSettings({ ...settings, webhook: undefined });
  }
  return (
    <Dialog
      title={channel ? `Edit “${name}”` : "New channel"}
      confirm="Deploy"
      action={() => deployChannel(name.trim(), settingsFor(kind, settings)).then(() => `${name.trim()} is deployed`)}
      close={close}
    >
      <div className="form-grid">
        {!channel && <NewName value={name} set={setName} taken={taken} />}
        <Field label="Kind">
          <Select options={CHANNEL_KINDS} value={kind} set={changeKind} />
        </Field>
      </div>

      <Settings kind={kind} value={settings} set={setSettings} />
      {kind !== "file" && (
        <p className="quiet small">
          Secrets are never typed here. The server reads them from its own environment or files.
        </p>
      )}
    </Dialog>
  );
}
