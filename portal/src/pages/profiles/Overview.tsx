import { Plus } from "lucide-react";
import { useState } from "react";
import { stringify } from "smol-toml";
import { call } from "../../api/client";
import { profileLink, type StoredSample } from "../../lib/links";
import { Dialog, Opener } from "../../ui/actions";
import { Field, Input } from "../../ui/inputs";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/states";
import type { Document } from "../designer/document";
import { RemoveDefinition } from "../designer/RemoveDefinition";
import { listOf, type Profile } from "./profile";

function appliesTo({ on = {}, when }: Profile): string {
  const criteria = Object.entries(on).map(([key, values]) => `${key} ${listOf(values).join(" or ")}`);
  return [criteria.join(", ") || "any message", ...(listOf(when).length > 0 ? ["with a condition"] : [])].join(", ");
}

function NamespaceDialog({ taken, close }: { taken: string[]; close: () => void }) {
  const [prefix, setPrefix] = useState("");
  const [uri, setUri] = useState("");
  async function add() {
    const text = stringify({ namespaces: { [prefix.trim()]: uri.trim() } });
    await call("/definitions", { files: [{ name: "namespaces.toml", text }] });
    return `${prefix.trim()} is deployed`;
  }
  return (
    <Dialog title="Add a namespace" confirm="Deploy" action={add} close={close}>
      <Field label="Prefix">
        <Input className="mono" required value={prefix} set={setPrefix} />
      </Field>
      <Field label="URI">
        <Input className="mono" required value={uri} set={setUri} />
      </Field>
      {taken.includes(prefix.trim()) && (
        <Notice tone="warning">This prefix is in use. Every path that has it would mean the new URI.</Notice>
      )}
    </Dialog>
  );
}

interface Props {
  document: Document;
  /** The sample that a profile opens with. */
  sample: StoredSample;
  unknown?: string;
}

export function Overview({ document: { profiles = {}, namespaces = {} }, sample, unknown }: Props) {
  const actions = (
    <Link className="button primary" to={profileLink("", sample)}>
      <Plus /> New profile
    </Link>
  );
  return (
    <Page title="Profiles" shape="narrow" actions={actions}>
      {unknown && <Notice tone="info">No profile has the name “{unknown}”.</Notice>}
      {sample.message !== undefined && (
        <Notice tone="info">
          Choose a profile, or make a new one. It opens with the message {sample.message} as its sample.
        </Notice>
      )}
      <Card title="Deployed">
        <p className="quiet">
          A profile turns tracked messages into the events of an activity, with no code in their sender.
        </p>
        <ul className="list">
          {Object.entries(profiles).map(([name, profile]) => (
            <li key={name}>
              <div className="row apart">
                <Link to={profileLink(name, sample)}>
                  <strong>{name}</strong>
                </Link>
                <span>{[profile.activity, profile.milestone].filter(Boolean).join(": ")}</span>
              </div>
              {profile.description}
              <div className="quiet small">Applies to {appliesTo(profile)}</div>
            </li>
          ))}
          {Object.keys(profiles).length === 0 && <li>There is none yet.</li>}
        </ul>
      </Card>
      <Card
        title="Namespaces"
        actions={
          <Opener face="Add…">{(close) => <NamespaceDialog taken={Object.keys(namespaces)} close={close} />}</Opener>
        }
      >
        <p className="quiet">The prefixes that all XPaths share. The editor adds those that a sample needs.</p>
        <ul className="list">
          {Object.entries(namespaces).map(([prefix, uri]) => (
            <li key={prefix} className="note">
              <div>
                <strong>{prefix}</strong> <span className="mono quiet">{uri}</span>
              </div>
              <RemoveDefinition section="namespaces" name={prefix} />
            </li>
          ))}
        </ul>
      </Card>
    </Page>
  );
}
