// What a draft would change and show, and deploying it.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState, type ReactNode } from "react";
import { stringify } from "smol-toml";
import { labelOf, labelWithUnit, viewFields } from "../../analysis/catalog";
import { ApiError, call } from "../../api/client";
import { once, useStatus } from "../../api/queries";
import type { Deployed, Previewed } from "../../api/types";
import { download } from "../../lib/download";
import { counted, sentence, valueText } from "../../lib/format";
import { useSettled } from "../../lib/hooks";
import { hasStatus, type Subject } from "../../lib/links";
import { here } from "../../lib/router";
import { Dialog, Opener } from "../../ui/actions";
import { Select } from "../../ui/inputs";
import { Card, Table } from "../../ui/layout";
import { Failure, Loaded, Loading, Notice } from "../../ui/states";
import { toCross } from "../pivot/cross";
import { PivotTable } from "../pivot/PivotTable";

const TYPING_MS = 350;
const SAMPLE_ROWS = 2;

export function Changes({ changes }: { changes: string[] }) {
  return (
    <ul className="changes">
      {changes.map((change, index) => (
        <li key={index}>{change}</li>
      ))}
    </ul>
  );
}

function Mistakes({ error }: { error: Error }) {
  const errors = error instanceof ApiError ? error.problem.errors : undefined;
  if (!errors?.length) return <Failure error={error} />;
  return errors.map(({ message, remedy }, index) => (
    <Notice key={index} tone="bad">
      <strong>{sentence(message)}</strong> {sentence(remedy)}
    </Notice>
  ));
}

/** Turned on its side, since it has more columns than rows. The view's own come first, being what is designed. */
function Sample({ previewed: { matches, shown }, own }: { previewed: Previewed; own: string[] }) {
  if (!matches || !shown) return null;
  if (matches.rows.length === 0) return <p className="quiet">There is none to show yet.</p>;
  const fields = viewFields(shown)
    .map((field, position) => ({ ...field, position }))
    .filter(({ name }) => name === "_status" || !name.startsWith("_"));
  return (
    <div className="sample">
      <Table label="Sample of instances" head={["ID", ...matches.rows.map(([id]) => String(id))]}>
        {fields
          .toSorted((a, b) => Number(own.includes(b.name)) - Number(own.includes(a.name)))
          .map((field) => (
            <tr key={field.name}>
              <th scope="row">{labelWithUnit(field)}</th>
              {matches.rows.map((row, index) => (
                <td key={index}>{valueText(row[field.position], field)}</td>
              ))}
            </tr>
          ))}
      </Table>
    </div>
  );
}

function usePreview(request?: object) {
  const current = JSON.stringify(request ?? null);
  const settled = useSettled(current, TYPING_MS);
  const query = useQuery({
    ...once<Previewed>("/definitions/preview", JSON.parse(settled)),
    enabled: settled !== "null",
    placeholderData: keepPreviousData,
  });
  return { query, isStale: settled !== current || query.isPlaceholderData };
}

/** Asked for apart, since totals that are too many to show are no reason not to deploy. */
function Totals({ request, dimensions }: { request: object; dimensions: string[] }) {
  const [chosen, setChosen] = useState<string>();
  const by = dimensions.find((it) => it === chosen) ?? dimensions.at(-1);
  const { query } = usePreview({ ...request, pivot: { dimensions: by ? [by] : [], subtotals: true } });
  const options = dimensions.map((it) => [it, `by ${labelOf(it)}`] as const);
  return (
    <Card
      title="Preview of the totals"
      actions={by && <Select aria-label="Total by" options={options} value={by} set={setChosen} />}
    >
      <Loaded query={query}>{({ pivot }) => pivot && <PivotTable cross={toCross(pivot)} />}</Loaded>
    </Card>
  );
}

interface Props {
  /** The file's name, without its ending. */
  name: string;
  file: object;
  /** What keeps the draft from being tried. */
  fault?: string;
  subject: Subject;
  /** The activity's name, if the draft renames it. */
  storedName?: string;
  /** To total by. With none, no totals are shown. */
  dimensions?: string[];
  ownColumns?: string[];
  isBehind: boolean;
  discard?: () => void;
  deployed: () => void;
  warning?: ReactNode;
  /** What the preview cannot show. */
  unseen?: ReactNode;
}

export function Outcome({
  name,
  file,
  fault,
  subject,
  storedName = subject.activity,
  dimensions,
  ownColumns = [],
  isBehind,
  discard,
  deployed,
  warning,
  unseen,
}: Props) {
  const files = [{ name: `${name}.toml`, text: fault ? "" : stringify(file) }];
  // Completed ones have the most to show.
  const anyCompleted = useStatus().data?.activities.some((it) => it.name === storedName && it.completed > 0);
  const search = { limit: SAMPLE_ROWS, scope: anyCompleted ? { filter: hasStatus("completed") } : {} };
  const { query, isStale } = usePreview(fault ? undefined : { files, ...subject, search });
  const previewed = fault || query.error ? undefined : query.data;
  const changes = previewed?.changes ?? [];
  async function deploy() {
    const { version } = await call<Deployed>("/definitions", { files });
    deployed();
    return `Deployed as version ${version}`;
  }
  return (
    <div className="stack outcome" aria-busy={!fault && (isStale || query.isPending)}>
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
                    <p className="quiet">It applies at once, to all history. The version before can be restored.</p>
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
      {dimensions && !fault && !query.error && <Totals request={{ files, ...subject }} dimensions={dimensions} />}
      {previewed && (
        <Card
          title="Preview of the instances"
          actions={
            <span className="quiet small">
              The latest of {counted(previewed.matches?.total ?? 0, anyCompleted ? "completed instance" : "instance")}
            </span>
          }
        >
          {unseen && <Notice tone="info">{unseen}</Notice>}
          <Sample previewed={previewed} own={ownColumns} />
        </Card>
      )}
    </div>
  );
}
