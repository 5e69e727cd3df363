// What a draft would change and show.

import { useState, type ReactNode } from "react";
import { labelOf, labelWithUnit, viewFields } from "../../analysis/catalog";
import { useStatus } from "../../api/queries";
import type { Previewed } from "../../api/types";
import { counted, valueText } from "../../lib/format";
import { hasStatus, type Subject } from "../../lib/links";
import { Select } from "../../ui/inputs";
import { Card, Table } from "../../ui/layout";
import { Loaded, Notice } from "../../ui/states";
import { toCross } from "../pivot/cross";
import { PivotTable } from "../pivot/PivotTable";
import { usePreview } from "./ChangesCard";
import { DeployCard, filesOf, type Deployable } from "./DeployCard";

const SAMPLE_ROWS = 2;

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

interface Props extends Deployable {
  subject: Subject;
  /** The activity's name, if the draft renames it. */
  storedName?: string;
  /** To total by. With none, no totals are shown. */
  dimensions?: string[];
  ownColumns?: string[];
  /** What the preview cannot show. */
  unseen?: ReactNode;
}

export function Outcome({
  subject,
  storedName = subject.activity,
  dimensions,
  ownColumns = [],
  unseen,
  ...draft
}: Props) {
  const [files, { fault }] = [filesOf(draft), draft];
  // Completed ones have the most to show.
  const anyCompleted = useStatus().data?.activities.some((it) => it.name === storedName && it.completed > 0);
  const search = { limit: SAMPLE_ROWS, scope: anyCompleted ? { filter: hasStatus("completed") } : {} };
  const preview = usePreview(fault ? undefined : { files, ...subject, search });
  const { query, previewed, isStale } = preview;
  return (
    <div className="stack outcome" aria-busy={!fault && (isStale || query.isPending)}>
      <DeployCard {...draft} preview={preview} />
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
