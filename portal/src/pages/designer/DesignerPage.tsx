import { Download, Plus } from "lucide-react";
import { isBuiltIn } from "../../api/messages";
import { useActivities } from "../../api/queries";
import { download } from "../../lib/download";
import { counted, listed } from "../../lib/format";
import { useParams, withQuery } from "../../lib/router";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Loaded, Notice } from "../../ui/states";
import { ActivityForm } from "./ActivityForm";
import "./designer.css";
import { entryNamed, useDocument, type Document } from "./document";
import { Versions } from "./Versions";
import { ViewForm } from "./ViewForm";

interface ListProps {
  title: string;
  kind: "activity" | "view";
  about: string;
  entries: { name: string; description?: string; detail: string }[];
}

function List({ title, kind, about, entries }: ListProps) {
  return (
    <Card
      title={title}
      actions={
        <Link className="button" to={withQuery("/designer", { new: kind })}>
          <Plus /> New {kind}
        </Link>
      }
    >
      <p className="quiet">{about}</p>
      <ul className="list">
        {entries.map(({ name, description, detail }) => (
          <li key={name}>
            <div className="row apart">
              <Link to={withQuery("/designer", { [kind]: name })}>
                <strong>{name}</strong>
              </Link>
              <span className="quiet small">{detail}</span>
            </div>
            {description}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Overview({ document, text, unknown }: { document: Document; text: string; unknown: string | null }) {
  const activities = Object.entries(document.activities ?? {})
    .filter(([name]) => !isBuiltIn(name))
    .map(([name, { description, removed, items = {} }]) => ({
      name,
      description,
      detail: removed ? "Removed: deploy it to restore it" : counted(Object.keys(items).length, "item"),
    }));
  const views = Object.entries(document.views ?? {}).map(([name, { description, activities = {} }]) => ({
    name,
    description,
    detail: listed(Object.keys(activities)),
  }));
  return (
    <Page
      title="Designer"
      shape="narrow"
      actions={
        <button className="button" onClick={() => download("definitions.toml", text)}>
          <Download /> All as TOML
        </button>
      }
    >
      {unknown && (
        <Notice tone="info">
          {isBuiltIn(unknown)
            ? `${unknown} is built in. Views can show it, and its few settings are made in TOML.`
            : `Nothing is defined under the name “${unknown}”.`}
        </Notice>
      )}
      <div className="tiles">
        <List
          title="Activities"
          kind="activity"
          about="What is tracked: a kind of thing, with its milestones and values."
          entries={activities}
        />
        <List
          title="Views"
          kind="view"
          about="What one audience sees, with its durations, dimensions and measures."
          entries={views}
        />
      </div>
      <Versions />
    </Page>
  );
}

export default function DesignerPage() {
  const [params, definitions, activities] = [useParams(), useDocument(), useActivities()];
  if (!definitions.data || !activities.data) {
    return (
      <Page title="Designer">
        {definitions.data ? (
          <Loaded query={activities}>{() => null}</Loaded>
        ) : (
          <Loaded query={definitions}>{() => null}</Loaded>
        )}
      </Page>
    );
  }
  const { document, text } = definitions.data;
  const [view, activity, fresh] = [params.get("view"), params.get("activity"), params.get("new")];
  const [storedView, storedActivity] = [
    entryNamed(document.views, view ?? ""),
    isBuiltIn(activity ?? "") ? undefined : entryNamed(document.activities, activity ?? ""),
  ];
  if (storedView || fresh === "view")
    return <ViewForm document={document} activities={activities.data} stored={storedView} />;
  if (storedActivity || fresh === "activity") return <ActivityForm document={document} stored={storedActivity} />;
  return <Overview document={document} text={text} unknown={definitions.isFetching ? null : (view ?? activity)} />;
}
