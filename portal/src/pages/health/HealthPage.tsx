import { useQuery } from "@tanstack/react-query";
import { LifeBuoy } from "lucide-react";
import { live, useOpenNotes, useStatus } from "../../api/queries";
import type { Notes } from "../../api/types";
import { number } from "../../lib/format";
import { healthLink } from "../../lib/links";
import { change, useParams, withQuery } from "../../lib/router";
import { LiveBadge } from "../../ui/bits";
import { Checkbox } from "../../ui/inputs";
import { Page, Tabs } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { NoteList } from "../instance/Notes";
import "./health.css";
import { Overview } from "./Overview";
import { Rejects } from "./Rejects";
import { Stuck, Troubled } from "./Troubled";

const LISTED_NOTES = 200;

function AllNotes() {
  const all = useParams().has("all");
  const query = useQuery(live<Notes>(withQuery("/notes", { open: String(!all), limit: LISTED_NOTES })));
  return (
    <>
      <Checkbox label="Show resolved notes too" checked={all} set={(on) => change({ all: on ? "1" : null })} />
      <Loaded query={query}>
        {({ notes, total }) =>
          total === 0 ? (
            <Empty icon={LifeBuoy} title="Nobody is asking for help">
              <p>“Ask for help” on an instance's page leaves a note here.</p>
            </Empty>
          ) : (
            <div className="card">
              <NoteList notes={notes} namesInstances />
              {total > notes.length && (
                <p className="quiet">
                  The newest {number(notes.length)} of {number(total)}.
                </p>
              )}
            </div>
          )
        }
      </Loaded>
    </>
  );
}

export function HealthPage() {
  const [status, notes, asked] = [useStatus(), useOpenNotes().data?.total, useParams().get("tab")];
  const { data } = status;
  const tabs = [
    { name: "overview", label: "Overview", content: data && <Overview status={data} /> },
    { name: "stuck", label: "Stuck", content: data && <Stuck status={data} /> },
    {
      name: "orphans",
      label: "Orphans",
      count: data?.orphans,
      content: data && <Troubled kind="orphans" status={data} />,
    },
    {
      name: "conflicts",
      label: "Conflicts",
      count: data?.conflicts,
      content: data && <Troubled kind="conflicts" status={data} />,
    },
    { name: "rejects", label: "Rejected events", count: data?.rejected, content: <Rejects /> },
    { name: "notes", label: "Notes", count: notes, content: <AllNotes /> },
  ];
  const current = tabs.find(({ name }) => name === asked) ?? tabs[0];
  return (
    <Page title="Health" shape="narrow" actions={<LiveBadge on={!status.error} />}>
      <Tabs
        label="Parts of health"
        tabs={tabs.map((tab) => ({ ...tab, to: healthLink(tab.name), current: tab === current }))}
      />
      <Loaded query={status}>{() => current?.content}</Loaded>
    </Page>
  );
}
