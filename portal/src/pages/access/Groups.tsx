import { UsersRound } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/client";
import type { Group, User } from "../../api/types";
import { counted, number } from "../../lib/format";
import { Dialog } from "../../ui/actions";
import { Field } from "../../ui/inputs";
import { Table } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { AttributeInputs, attributesOf, attributeWords, Lines, pairsOf, RightsInputs, rightsWords } from "./Grants";
import { NewButton, NewName, RowActions } from "./parts";
import { groupsOf } from "./Users";

function GroupDialog({ group, groups, close }: { group?: Group; groups: Group[]; close: () => void }) {
  const [name, setName] = useState(group?.name ?? "");
  const [rights, setRights] = useState(group?.rights ?? {});
  const [pairs, setPairs] = useState(pairsOf(group?.attributes));
  const [mapped, setMapped] = useState(group?.provider_groups?.join("\n") ?? "");
  async function save() {
    const provider_groups = mapped.split("\n").flatMap((line) => line.trim() || []);
    await call("/groups", {
      name: name.trim(),
      rights,
      attributes: attributesOf(pairs),
      provider_groups,
    } satisfies Group);
    return `${name.trim()} is saved`;
  }
  return (
    <Dialog title={group ? `Group ${name}` : "New group"} confirm="Save" action={save} close={close}>
      {!group && <NewName taken={groups} value={name} set={setName} />}
      <RightsInputs value={rights} set={setRights} />
      <AttributeInputs value={pairs} set={setPairs} />
      <Field
        label="The provider's groups"
        hint="One a line. Whoever the OpenID provider puts in one of them is a member."
      >
        <textarea rows={2} spellCheck={false} value={mapped} onChange={(event) => setMapped(event.target.value)} />
      </Field>
    </Dialog>
  );
}

function Row({ group, groups, members }: { group: Group; groups: Group[]; members: number }) {
  const { name, rights = {}, attributes = {}, provider_groups = [] } = group;
  return (
    <tr>
      <th scope="row">{name}</th>
      {[rightsWords(rights), attributeWords(attributes), provider_groups].map((lines, index) => (
        <td key={index}>
          <Lines lines={lines} />
        </td>
      ))}
      <td className="numeric">{number(members)}</td>
      <RowActions
        kind="groups"
        name={name}
        consequence={`It has ${counted(members, "member")}. Its rights and attributes end at once, and the users stay.`}
        editor={(close) => <GroupDialog group={group} groups={groups} close={close} />}
      />
    </tr>
  );
}

export function Groups({ users, groups }: { users: User[]; groups: Group[] }) {
  const memberships = Map.groupBy(users.flatMap(groupsOf), (name) => name.toLowerCase());
  const head = [
    "Group",
    "Rights",
    "Attributes",
    "The provider's groups",
    { numeric: "Members" },
    { numeric: "Change" },
  ];
  return (
    <>
      <div className="row">
        <p className="quiet aside">A group gives its rights and attributes to each of its members.</p>
        <NewButton what="group">{(close) => <GroupDialog groups={groups} close={close} />}</NewButton>
      </div>
      {groups.length === 0 ? (
        <Empty icon={UsersRound} title="There is no group yet">
          <p>Someone new can sign in through an OpenID provider only once a group names one of theirs.</p>
        </Empty>
      ) : (
        <div className="card">
          <Table label="Groups" head={head}>
            {groups.map((group) => (
              <Row
                key={group.name}
                group={group}
                groups={groups}
                members={memberships.get(group.name.toLowerCase())?.length ?? 0}
              />
            ))}
          </Table>
        </div>
      )}
    </>
  );
}
