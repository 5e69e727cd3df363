import { useState } from "react";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import type { CreatedToken, NewToken, Rights } from "../../api/types";
import { Dialog } from "../../ui/actions";
import { Checkbox, Field, Input, Select } from "../../ui/inputs";
import type { Pair } from "../../ui/PairInputs";
import { AttributeInputs, attributesOf, RightsInputs, rightsWords } from "./Grants";

const LIVES = ["1 day", "30 days", "90 days", "1 year", ["never", "No end"]] as const;

export function TokenDialog({ made, close }: { made: (token: CreatedToken) => void; close: () => void }) {
  const { admin } = useMay();
  const [name, setName] = useState("");
  const [life, setLife] = useState(admin ? "1 year" : "30 days");
  // With none, it has all of its user's. An admin's token has no user.
  const [rights, setRights] = useState<Rights | undefined>(admin ? {} : undefined);
  const [pairs, setPairs] = useState<Pair[]>([]);
  async function create() {
    const token: NewToken = { name: name.trim(), rights, attributes: attributesOf(pairs), expires_in: life };
    made(await call<CreatedToken>("/tokens", token));
  }
  return (
    <Dialog
      title="New token"
      confirm="Create"
      disabled={rights && rightsWords(rights).length === 0}
      action={create}
      close={close}
    >
      <div className="form-grid">
        <Field label="What it is for">
          <Input required value={name} set={setName} />
        </Field>
        <Field label="Valid for">
          <Select options={LIVES} value={life} set={setLife} />
        </Field>
      </div>
      {!admin && (
        <Checkbox label="With all my rights" checked={!rights} set={(all) => setRights(all ? undefined : {})} />
      )}
      {rights && <RightsInputs value={rights} set={setRights} />}
      {admin && <AttributeInputs value={pairs} set={setPairs} />}
    </Dialog>
  );
}
