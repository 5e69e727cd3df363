import { useState } from "react";
import { call, proof } from "../../api/client";
import { useMay, useMe } from "../../api/me";
import { withQuery } from "../../lib/router";
import { Dialog, Opener } from "../../ui/actions";
import { Field, Input } from "../../ui/inputs";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import "./access.css";
import { Feeds } from "./Feeds";
import { attributeWords, Lines, rightsWords } from "./Grants";
import { NewPassword } from "./parts";
import { Tokens } from "./Tokens";

function PasswordDialog({ close }: { close: () => void }) {
  const [old, setOld] = useState("");
  const [fresh, setFresh] = useState("");
  const [again, setAgain] = useState("");
  async function save() {
    await call("/me/password", { old, new: fresh });
    proof.set("");
    return "Your password is changed. Sign in with the new one";
  }
  return (
    <Dialog title="Change your password" confirm="Change" action={save} close={close}>
      <Field label="Current password">
        <Input type="password" autoComplete="current-password" required value={old} set={setOld} />
      </Field>
      <NewPassword label="New password" hint="It signs you out everywhere." required value={fresh} set={setFresh} />
      <Field label="The new one again">
        <Input
          ref={(input) => input?.setCustomValidity(again === fresh ? "" : "The two differ")}
          type="password"
          autoComplete="new-password"
          value={again}
          set={setAgain}
        />
      </Field>
    </Dialog>
  );
}

export default function AccountPage() {
  const [{ name, is_user, email, has_password, rights, attributes }, { admin, read }] = [useMe(), useMay()];
  const actions = has_password && (
    <Opener face="Change password…">{(close) => <PasswordDialog close={close} />}</Opener>
  );
  return (
    <Page title={name} trail={is_user ? "Signed in as" : "Signed in with a token"} shape="narrow" actions={actions}>
      <Card title="Your access">
        <dl className="facts">
          {email && (
            <>
              <dt>E-mail address</dt>
              <dd>{email}</dd>
            </>
          )}
          <dt>Rights</dt>
          <dd>
            <Lines lines={rightsWords(rights)} />
          </dd>
          <dt>Attributes</dt>
          <dd>
            <Lines lines={attributeWords(attributes)} />
          </dd>
        </dl>
      </Card>
      {admin ? (
        <p className="quiet">
          An admin's tokens stand for nobody, and are under{" "}
          <Link to={withQuery("/access", { tab: "tokens" })}>Access</Link>.
        </p>
      ) : (
        is_user && (
          <>
            <h2>Your tokens</h2>
            <Tokens />
          </>
        )
      )}
      {read && (
        <>
          <h2>Your feeds</h2>
          <Feeds maker={admin ? name : undefined} />
        </>
      )}
    </Page>
  );
}
