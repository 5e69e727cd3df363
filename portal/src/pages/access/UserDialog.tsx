import { useState } from "react";
import { call } from "../../api/client";
import { useMe } from "../../api/me";
import type { Group, User, UserChange } from "../../api/types";
import { listed } from "../../lib/format";
import { Dialog } from "../../ui/actions";
import { Checkbox, Field, Input } from "../../ui/inputs";
import { Notice } from "../../ui/states";
import { Several } from "../designer/fields";
import { AttributeInputs, attributesOf, pairsOf, RightsInputs } from "./Grants";
import { NewName, NewPassword } from "./parts";

interface Props {
  /** Absent for a new one. */
  user?: User;
  users: User[];
  groups: Group[];
  close: () => void;
}

export function UserDialog({ user, users, groups, close }: Props) {
  const me = useMe();
  // Only what is edited is sent, so that another admin's changes to the rest stay.
  const [edit, setEdit] = useState<Partial<UserChange>>({});
  const [pairs, setPairs] = useState<ReturnType<typeof pairsOf>>();
  const editing = <Key extends keyof UserChange, T extends UserChange[Key]>(key: Key, stored: T) => ({
    value: (edit[key] ?? stored) as T,
    set: (value: T) => setEdit({ ...edit, [key]: value }),
  });
  const name = user?.name ?? edit.name?.trim() ?? "";
  async function save() {
    const attributes = pairs && attributesOf(pairs);
    await call("/users", { ...edit, name, password: edit.password || undefined, attributes } satisfies UserChange);
    return `${name} is saved`;
  }
  return (
    <Dialog title={user ? `User ${name}` : "New user"} confirm="Save" action={save} close={close}>
      {me.is_user && me.name === user?.name && (
        <Notice tone="warning">This is you. A right that you take away is gone at once.</Notice>
      )}
      <div className="form-grid">
        {!user && <NewName taken={users} {...editing<"name", string>("name", "")} />}
        <Field label="E-mail address">
          <Input type="email" {...editing("email", user?.email ?? "")} />
        </Field>
      </div>
      {!user?.from_provider && (
        <NewPassword
          label={user?.has_password ? "New password" : "Password"}
          hint={user?.has_password ? "It signs the user out. Empty keeps the old one." : "They need one to sign in."}
          {...editing<"password", string>("password", "")}
        />
      )}
      <Field
        label="Groups"
        hint={user?.mapped_groups.length ? `The provider also puts them in ${listed(user.mapped_groups)}.` : undefined}
      >
        <Several label="Groups" options={groups.map((it) => it.name)} {...editing("groups", user?.groups ?? [])} />
      </Field>
      <RightsInputs {...editing("rights", user?.rights ?? {})} />
      <AttributeInputs value={pairs ?? pairsOf(user?.attributes)} set={setPairs} />
      {user && (
        <Checkbox
          label="Disabled: may not sign in"
          checked={edit.disabled ?? user.disabled}
          set={(disabled) => setEdit({ ...edit, disabled })}
        />
      )}
    </Dialog>
  );
}
