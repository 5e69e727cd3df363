// Making a feed, and showing its address once.

import { useId, useState } from "react";
import { call } from "../api/client";
import type { CreatedFeed, FeedQuery, NewFeed } from "../api/types";
import { Dialog } from "./actions";
import { Time } from "./bits";
import { Field, Input, Select } from "./inputs";
import { Secret } from "./Secret";
import { Notice } from "./states";

/** The server knows how long that is: for ever, or less for a user of the OpenID provider. */
const LIVES = [["", "As long as allowed"], "1 day", "30 days", "90 days", "1 year"] as const;

interface Props {
  suggestedName: string;
  query: FeedQuery;
  made: (feed: CreatedFeed) => void;
  close: () => void;
}

export function NewFeedDialog({ suggestedName, query, made, close }: Props) {
  const [name, setName] = useState(suggestedName);
  const [life, setLife] = useState("");
  async function create() {
    const feed: NewFeed = { name: name.trim(), query, expires_in: life || undefined };
    made(await call<CreatedFeed>("/feeds", feed));
  }
  return (
    <Dialog title="Make a live address" confirm="Create" action={create} close={close}>
      <p className="quiet">
        Excel, Power BI and the like can refresh from it. It serves all rows of this result, as they are at the time.
      </p>
      <div className="form-grid">
        <Field label="What it is for">
          <Input required maxLength={128} value={name} set={setName} />
        </Field>
        <Field label="Valid for">
          <Select options={LIVES} value={life} set={setLife} />
        </Field>
      </div>
    </Dialog>
  );
}

function Address({ format, url }: { format: string; url: string }) {
  const id = useId();
  return (
    <div className="field" role="group" aria-labelledby={id}>
      <strong id={id} className="small">
        {format}
      </strong>
      <div className="row">
        <Secret label={`Address for ${format}`} text={url.replace(/csv$/, format.toLowerCase())} />
      </div>
    </div>
  );
}

export function FeedAddressDialog({ feed: { url, about }, close }: { feed: CreatedFeed; close: () => void }) {
  return (
    <Dialog title={`The address of “${about.name}”`} confirm="Done" close={close}>
      <Notice tone="warning">
        <strong>Copy it now. It cannot be shown again.</strong> Whoever has it reads this result with your rights,
        without signing in
        {about.expires_at && (
          <>
            , until <Time at={about.expires_at} />
          </>
        )}
        . You can revoke it on your account's page.
      </Notice>
      <Address format="CSV" url={url} />
      <Address format="Parquet" url={url} />
      <p>
        In Excel choose <strong>Data &gt; From Web</strong>, and in Power BI <strong>Get data &gt; Web</strong>. Paste
        the address, and connect as <strong>Anonymous</strong>.
      </p>
      <p className="quiet">
        In CSV, an apostrophe guards text like <code>=1+1</code>. Add <code>?raw=true</code> to leave it out.
      </p>
    </Dialog>
  );
}
