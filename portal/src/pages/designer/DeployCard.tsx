// What a draft would change, and deploying it.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { stringify } from "smol-toml";
import { ApiError, call } from "../../api/client";
import { once } from "../../api/queries";
import type { Deployed, Previewed } from "../../api/types";
import { download } from "../../lib/download";
import { counted, sentence } from "../../lib/format";
import { useSettled } from "../../lib/hooks";
import { here } from "../../lib/router";
import { Dialog, Opener } from "../../ui/actions";
import { Card } from "../../ui/layout";
import { Failure, Loading, Notice } from "../../ui/states";

export const TYPING_MS = 350;

export function Changes({ changes }: { changes: string[] }) {
  return (
    <ul className="changes">
      {changes.map((change, index) => (
        <li key={index}>{change}</li>
      ))}
    </ul>
  );
}

export function Mistakes({ error }: { error: Error }) {
  const errors = error instanceof ApiError ? error.problem.errors : undefined;
  if (!errors?.length) return <Failure error={error} />;
  return errors.map(({ message, remedy }, index) => (
    <Notice key={index} tone="bad">
      <strong>{sentence(message)}</strong> {sentence(remedy)}
    </Notice>
  ));
}

export function usePreview(request?: object) {
  const current = JSON.stringify(request ?? null);
  const settled = useSettled(current, TYPING_MS);
  const query = useQuery({
    ...once<Previewed>("/definitions/preview", JSON.parse(settled)),
    enabled: settled !== "null",
    placeholderData: keepPreviousData,
  });
  const previewed = request && !query.error ? query.data : undefined;
  return { query, previewed, isStale: settled !== current || query.isPlaceholderData };
}

export interface Deployable {
  /** The file's name, without its ending. */
  name: string;
  file: object;
  /** What keeps the draft from being tried. */
  fault?: string;
  isBehind: boolean;
  discard?: () => void;
  deployed: () => void;
  warning?: ReactNode;
  /** What it applies to, if not to all history. */
  reach?: string;
}

export const filesOf = ({ name, file, fault }: Pick<Deployable, "name" | "file" | "fault">) => [
  { name: `${name}.toml`, text: fault ? "" : stringify(file) },
];

export function DeployCard({
  preview: { query, previewed, isStale },
  ...draft
}: Deployable & { preview: ReturnType<typeof usePreview> }) {
  const {
    name,
    file,
    fault,
    isBehind,
    discard,
    deployed,
    warning,
    reach = "It applies at once, to all history.",
  } = draft;
  const files = filesOf(draft);
  const changes = previewed?.changes ?? [];
  async function deploy() {
    const { version } = await call<Deployed>("/definitions", { files });
    deployed();
    return `Deployed as version ${version}`;
  }
  return (
    <Card
      title="Changes"
      actions={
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
          <Opener className="button primary" face="Deploy…" disabled={isStale || changes.length === 0}>
            {(close) => (
              <Dialog
                title={`Deploy ${counted(changes.length, "change")}?`}
                confirm="Deploy"
                danger={!!warning}
                action={deploy}
                close={close}
              >
                <Changes changes={changes} />
                {warning ? (
                  <Notice tone="warning">{warning}</Notice>
                ) : (
                  <p className="quiet">{reach} The version before can be restored.</p>
                )}
              </Dialog>
            )}
          </Opener>
        </>
      }
    >
      {isBehind && (
        <Notice tone="warning">
          Someone deployed changes to this after your draft began. Deploying would undo them, so check the list, or
          discard your draft.
        </Notice>
      )}
      {fault ? (
        <p className="quiet">{fault}</p>
      ) : query.error ? (
        <Mistakes error={query.error} />
      ) : !previewed ? (
        <Loading lines={1} />
      ) : changes.length > 0 ? (
        <Changes changes={changes} />
      ) : (
        <p className="quiet">None yet. This is as it is deployed.</p>
      )}
      {!fault && (
        <details>
          <summary>The TOML</summary>
          <pre tabIndex={0}>{files[0]?.text}</pre>
        </details>
      )}
    </Card>
  );
}
