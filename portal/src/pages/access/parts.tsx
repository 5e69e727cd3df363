// What the lists of users, groups, tokens and feeds share.

import { Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { sameName } from "../../analysis/catalog";
import { call } from "../../api/client";
import { Dialog, Opener } from "../../ui/actions";
import { Field, Input } from "../../ui/inputs";
import type { Editing } from "../designer/fields";

type Opened = (close: () => void) => ReactNode;

export function NewButton({ what, children }: { what: string; children: Opened }) {
  return (
    <Opener
      className="button primary"
      face={
        <>
          <Plus /> New {what}
        </>
      }
    >
      {children}
    </Opener>
  );
}

/** The server takes a name that is in use to mean a change to its holder. */
export function NewName({ value, set, taken }: Editing<string> & { taken: { name: string }[] }) {
  const isTaken = taken.some(({ name }) => sameName(name, value.trim()));
  return (
    <Field label="Name">
      <Input
        ref={(input) => input?.setCustomValidity(isTaken ? "This name is in use" : "")}
        required
        value={value}
        set={set}
      />
    </Field>
  );
}

interface ActionsProps {
  kind: "users" | "groups";
  name: string;
  /** What deleting it does. */
  consequence: string;
  editor: Opened;
}

export function RowActions({ kind, name, consequence, editor }: ActionsProps) {
  const remove = () => call(`/${kind}/delete`, { name }).then(() => `${name} is deleted`);
  return (
    <td>
      <div className="row end unbroken">
        <Opener className="icon-button" aria-label={`Edit ${name}…`} title="Edit" face={<Pencil />}>
          {editor}
        </Opener>
        <Opener className="icon-button" aria-label={`Delete ${name}…`} title="Delete" face={<Trash2 />}>
          {(close) => (
            <Dialog title={`Delete ${name}?`} confirm="Delete" danger action={remove} close={close}>
              <p>{consequence}</p>
            </Dialog>
          )}
        </Opener>
      </div>
    </td>
  );
}

export function RevokeCell({ path, name, consequence }: { path: string; name: string; consequence: string }) {
  const revoke = () => call(`${path}/revoke`, {}).then(() => `${name} is revoked`);
  return (
    <td>
      <div className="row end">
        <Opener className="button subtle" aria-label={`Revoke ${name}…`} face="Revoke…">
          {(close) => (
            <Dialog title={`Revoke ${name}?`} confirm="Revoke" danger action={revoke} close={close}>
              <p>{consequence}</p>
            </Dialog>
          )}
        </Opener>
      </div>
    </td>
  );
}

export function NewPassword({
  label,
  hint,
  ...rest
}: Editing<string> & { label: string; hint: string; required?: boolean }) {
  const fewest = 10;
  return (
    <Field label={label} hint={`At least ${fewest} characters. ${hint}`}>
      <Input type="password" autoComplete="new-password" minLength={fewest} {...rest} />
    </Field>
  );
}
