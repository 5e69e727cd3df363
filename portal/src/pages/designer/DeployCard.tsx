// A draft's changes, with discarding it and its TOML.

import { Download } from "lucide-react";
import { stringify } from "smol-toml";
import { download } from "../../lib/download";
import { here } from "../../lib/router";
import { Notice } from "../../ui/states";
import { ChangesCard, type Deploying, type Preview } from "./ChangesCard";

export interface Deployable extends Deploying {
  /** The file's name, without its ending. */
  name: string;
  file: object;
  isBehind: boolean;
  discard?: () => void;
}

export const filesOf = ({ name, file, fault }: Pick<Deployable, "name" | "file" | "fault">) => [
  { name: `${name}.toml`, text: fault ? "" : stringify(file) },
];

export function DeployCard({ name, file, isBehind, discard, ...rest }: Deployable & { preview: Preview }) {
  const { fault } = rest;
  const files = filesOf({ name, file, fault });
  const actions = (
    <>
      {discard && (
        <button
          className="button subtle"
          onClick={() => {
            // So that going back brings the draft back.
            history.pushState(null, "", here({}));
            discard();
          }}
        >
          Discard
        </button>
      )}
      <button className="button" disabled={!!fault} onClick={() => download(`${name}.toml`, stringify(file))}>
        <Download /> TOML
      </button>
    </>
  );
  const notice = isBehind && (
    <Notice tone="warning">
      Someone deployed changes to this after your draft began. Deploying would undo them, so check the list, or discard
      your draft.
    </Notice>
  );
  return (
    <ChangesCard {...rest} {...{ files, actions, notice }}>
      {!fault && (
        <details>
          <summary>The TOML</summary>
          <pre tabIndex={0}>{files[0]?.text}</pre>
        </details>
      )}
    </ChangesCard>
  );
}
