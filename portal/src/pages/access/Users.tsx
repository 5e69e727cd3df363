import { UserRound } from "lucide-react";
import { useState } from "react";
import type { Group, User } from "../../api/types";
import { number } from "../../lib/format";
import { Input } from "../../ui/inputs";
import { Table } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { attributeWords, Lines, rightsWords } from "./Grants";
import { NewButton, RowActions } from "./parts";
import { UserDialog } from "./UserDialog";

const LISTED_USERS = 200;

interface Props {
  users: User[];
  groups: Group[];
}

export const groupsOf = (user: User): string[] => [...new Set([...user.groups, ...user.mapped_groups])];

function Row({ user, ...all }: Props & { user: User }) {
  const { name, email, from_provider, has_password, disabled } = user;
  const comesBack = from_provider
    ? " While the provider puts them in a group, they can sign in again: disable them to prevent that."
    : "";
  return (
    <tr>
      <th scope="row">
        <div className="row">
          {name}
          {disabled && <span className="badge warning">Disabled</span>}
          {!has_password && <span className="badge">{from_provider ? "From the provider" : "No password"}</span>}
        </div>
        <div className="quiet small">{email}</div>
      </th>
      {[groupsOf(user), rightsWords(user.rights), attributeWords(user.attributes)].map((lines, index) => (
        <td key={index}>
          <Lines lines={lines} />
        </td>
      ))}
      <RowActions
        kind="users"
        name={name}
        consequence={`Their sign-ins and tokens end at once.${comesBack}`}
        editor={(close) => <UserDialog user={user} {...all} close={close} />}
      />
    </tr>
  );
}

export function Users(all: Props) {
  const [text, setText] = useState("");
  const matching = all.users.filter((user) =>
    [user.name, user.email, ...groupsOf(user)].some((it) => it?.toLowerCase().includes(text.trim().toLowerCase())),
  );
  return (
    <>
      <div className="row">
        <Input
          type="search"
          aria-label="Name, address or group"
          placeholder="Name, address or group…"
          value={text}
          set={setText}
        />
        <p className="quiet aside">A user has their own rights and attributes, and those of their groups.</p>
        <NewButton what="user">{(close) => <UserDialog {...all} close={close} />}</NewButton>
      </div>
      {matching.length === 0 ? (
        <Empty icon={UserRound} title={all.users.length === 0 ? "There is no user yet" : "No user matches"}>
          <p>Those who come through an OpenID provider are listed from their first sign-in.</p>
        </Empty>
      ) : (
        <div className="card">
          <Table label="Users" head={["User", "Groups", "Own rights", "Attributes", { numeric: "Change" }]}>
            {matching.slice(0, LISTED_USERS).map((user) => (
              <Row key={user.name} user={user} {...all} />
            ))}
          </Table>
          {matching.length > LISTED_USERS && (
            <p className="quiet">
              The first {number(LISTED_USERS)} of {number(matching.length)}. Type a name to narrow them.
            </p>
          )}
        </div>
      )}
    </>
  );
}
