import { counted, sentence } from "../../lib/format";
import { withQuery } from "../../lib/router";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/states";
import { ChangesCard, usePreview } from "../designer/ChangesCard";
import "../designer/designer.css";
import "./biztalk.css";
import { FilesCard } from "./FilesCard";
import { useConversions, type Conversion } from "./useConversions";

function Notes({ conversions }: { conversions: Conversion[] }) {
  const noted = conversions.filter(({ notes }) => notes.length > 0);
  return (
    <Card title="Not carried over, or different">
      {noted.map(({ name, notes }) => (
        <Notice key={name} tone="warning">
          <strong>{name}</strong>
          <ul className="points">
            {notes.map((note, index) => (
              <li key={index}>{sentence(note)}</li>
            ))}
          </ul>
        </Notice>
      ))}
      {noted.length === 0 && <Notice tone="good">Everything in the converted files is carried over.</Notice>}
    </Card>
  );
}

function NextSteps({ conversions }: { conversions: Conversion[] }) {
  // An example needs a name that neither a shell nor SQL would have quoted.
  const [, activity] = conversions.map(({ text }) => /^\[activities\.(\w+)\]/m.exec(text)).find(Boolean) ?? [];
  const table = `bam_${activity ?? "ACTIVITY"}`;
  const report = `select top 10 * from dbo.${table}_AllInstances`;
  return (
    <Card title="Once they are deployed">
      <ol className="points">
        <li>
          Load the history from CSV exports of BAM's tables: <code>milepost import {table}_*.csv</code>
        </li>
        <li>
          While both systems run, check a later export against Milepost: <code>milepost compare {table}_*.csv</code>
        </li>
        <li>
          Run old reports on the <Link to={withQuery("/sql", { q: activity && report })}>SQL page</Link>:{" "}
          <code>{report}</code>
        </li>
      </ol>
    </Card>
  );
}

export default function BizTalkPage() {
  const chosen = useConversions();
  const converted = chosen.conversions.filter(({ error }) => !error);
  const files = converted.map(({ name, text }) => ({ name, text }));
  const failed = chosen.conversions.length - converted.length;
  const fault = chosen.isPending
    ? "Converting…"
    : failed > 0
      ? `Remove or replace the ${counted(failed, "file")} that cannot be read.`
      : undefined;
  const preview = usePreview(fault || files.length === 0 ? undefined : { files });
  return (
    <Page title="From BizTalk" shape="narrow">
      <FilesCard {...chosen} />
      {files.length > 0 && (
        <div className="stack" aria-busy={!fault && (preview.isStale || preview.query.isPending)}>
          <Notes conversions={converted} />
          <ChangesCard
            files={files}
            preview={preview}
            fault={fault}
            locatesMistakes
            reach="Activities and views apply at once, and profiles to messages from now on."
          />
        </div>
      )}
      <NextSteps conversions={converted} />
    </Page>
  );
}
