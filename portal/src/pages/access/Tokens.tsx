import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { useState } from "react";
import { useMay } from "../../api/me";
import { once } from "../../api/queries";
import type { CreatedToken, Token, Tokens as TokenList } from "../../api/types";
import { Time } from "../../ui/bits";
import { Table } from "../../ui/layout";
import { Secret } from "../../ui/Secret";
import { Empty, Loaded, Notice } from "../../ui/states";
import { attributeWords, Lines, rightsWords } from "./Grants";
import { NewButton, RevokeCell } from "./parts";
import { TokenDialog } from "./TokenDialog";

function NewSecret({ created: { token, about }, hide }: { created: CreatedToken; hide: () => void }) {
  return (
    <Notice tone="good">
      <div className="stack tight">
        <strong>Copy the token for “{about.name}” now. It cannot be shown again.</strong>
        <div className="row">
          <Secret label="The new token" text={token} autoFocus />
          <button className="button" onClick={hide}>
            Done
          </button>
        </div>
      </div>
    </Notice>
  );
}

function Row({ token, now }: { token: Token; now: number }) {
  const { number, name, user, rights, attributes, created_at, expires_at } = token;
  return (
    <tr>
      <th scope="row">
        {name}
        {user && <div className="quiet small">For {user}</div>}
      </th>
      <td>
        <Lines lines={[...(rights ? rightsWords(rights) : ["All of its user's"]), ...attributeWords(attributes)]} />
      </td>
      <td>
        <Time at={created_at} />
      </td>
      <td>
        {expires_at ? <Time at={expires_at} /> : "Never"}{" "}
        {expires_at && Date.parse(expires_at) <= now && <span className="badge warning">Expired</span>}
      </td>
      <RevokeCell
        path={`/tokens/${number}`}
        name={name}
        consequence="Whatever uses this token is refused from now on."
      />
    </tr>
  );
}

/** All tokens for an admin, and otherwise the user's own. */
export function Tokens() {
  const [query, { admin }] = [useQuery(once<TokenList>("/tokens")), useMay()];
  const [created, setCreated] = useState<CreatedToken>();
  return (
    <>
      <div className="row">
        <p className="quiet aside">
          A token lets a program use the API.{" "}
          {admin
            ? "One that you make stands for nobody, and outlasts your own access."
            : "Yours stand for you, and never have more rights than you."}
        </p>
        <NewButton what="token">{(close) => <TokenDialog made={setCreated} close={close} />}</NewButton>
      </div>
      {created && <NewSecret key={created.about.number} created={created} hide={() => setCreated(undefined)} />}
      <Loaded query={query}>
        {({ tokens }) =>
          tokens.length === 0 ? (
            <Empty icon={KeyRound} title="There is no token yet" />
          ) : (
            <div className="card">
              <Table label="Tokens" head={["Token", "Rights", "Created", "Expires", { numeric: "Change" }]}>
                {tokens.map((token) => (
                  <Row key={token.number} token={token} now={query.dataUpdatedAt} />
                ))}
              </Table>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
