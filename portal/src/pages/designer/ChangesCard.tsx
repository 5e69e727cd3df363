// What files would change, and deploying them.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError, call } from "../../api/client";
import { once } from "../../api/queries";
import type { Deployed, Previewed, TomlFile } from "../../api/types";
import { counted, sentence } from "../../lib/format";
import { useSettled } from "../../lib/hooks";
import { Dialog, Opener } from "../../ui/actions";
import { Card } from "../../ui/layout";
import { Failure, Loading, Notice } from "../../ui/states";

export const TYPING_MS = 350;
/** More of them may scroll out of sight, so they are counted. */
const UNSCROLLED_CHANGES = 10;

export function Changes({ changes }: { changes: string[] }) {
  return (
    <ul className="changes" tabIndex={0}>
      {changes.map((change, index) => (
        <li key={index}>{change}</li>
      ))}
    </ul>
  );
}

/** With `files`, each says where it is. */
export function Mistakes({ error, files }: { error: Error; files?: TomlFile[] }) {
  const errors = error instanceof ApiError ? error.problem.errors : undefined;
  if (!errors?.length) return <Failure error={error} />;
  return errors.map(({ message, remedy, file, line }, index) => (
    <Notice key={index} tone="bad">
      <strong>{sentence(message)}</strong> {sentence(remedy)}
      {files && (
        <div className="small">
          {file}, line {line} of its TOML:{" "}
          <code>{files.find(({ name }) => name === file)?.text.split("\n")[line - 1]}</code>
        </div>
      )}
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

export type Preview = ReturnType<typeof usePreview>;

export interface Deploying {
  /** What keeps the files from being tried. */
  fault?: string;
  deployed?: () => void;
  warning?: ReactNode;
  /** What it applies to, if not to all history. */
  reach?: string;
}

interface Props extends Deploying {
  files: TomlFile[];
  preview: Preview;
  /** No form shows what the files say, so a mistake names its file and line. */
  locatesMistakes?: boolean;
  actions?: ReactNode;
  /** Stands above the changes, as the children do below. */
  notice?: ReactNode;
  children?: ReactNode;
}

export function ChangesCard({
  files,
  preview: { query, previewed, isStale },
  fault,
  deployed,
  warning,
  reach = "It applies at once, to all history.",
  locatesMistakes,
  actions,
  notice,
  children,
}: Props) {
  const changes = previewed?.changes ?? [];
  async function deploy() {
    const { version } = await call<Deployed>("/definitions", { files });
    deployed?.();
    return `Deployed as version ${version}`;
  }
  return (
    <Card
      title="Changes"
      actions={
        <>
          {changes.length > UNSCROLLED_CHANGES && (
            <span className="quiet small">{counted(changes.length, "change")}</span>
          )}
          {actions}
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
      {notice}
      {fault ? (
        <p className="quiet">{fault}</p>
      ) : query.error ? (
        <Mistakes error={query.error} files={locatesMistakes ? files : undefined} />
      ) : !previewed ? (
        <Loading lines={1} />
      ) : changes.length > 0 ? (
        <Changes changes={changes} />
      ) : (
        <p className="quiet">None yet. This is as it is deployed.</p>
      )}
      {children}
    </Card>
  );
}
