import { useQuery } from "@tanstack/react-query";
import { EyeOff, Sparkles } from "lucide-react";
import { useState, type ReactNode } from "react";
import { ActivityCard, ViewActivityCard } from "../analysis/ActivityCard";
import { useSubjects } from "../analysis/subjects";
import { useMay } from "../api/me";
import { isBuiltIn } from "../api/messages";
import { live, useOpenNotes, useStatus, useViews } from "../api/queries";
import type { Notes, Status } from "../api/types";
import { number } from "../lib/format";
import { withQuery } from "../lib/router";
import { LiveBadge } from "../ui/bits";
import { Card, useTitle } from "../ui/layout";
import { Link } from "../ui/Link";
import { Empty, Loaded, Notice } from "../ui/states";
import { LatestNotices } from "./alerts/NoticeList";
import { OverdueCard } from "./alerts/Overdue";
import { FindBox } from "./find/FindBox";
import { concerns } from "./health/concerns";
import { NoteList } from "./instance/Notes";

/** Each card asks the server a few things every few seconds. */
const CARDS_AT_ONCE = 8;
const LISTED_NOTES = 10;

function Activities({ cards }: { cards: ReactNode[] }) {
  const [shown, setShown] = useState(CARDS_AT_ONCE);
  return (
    <>
      <div className="tiles needs-a-look">
        <OverdueCard />
        <LatestNotices />
      </div>
      <div className="row apart">
        <h2>Activities</h2>
        <LiveBadge />
      </div>
      <div className="tiles">{cards.slice(0, shown)}</div>
      {cards.length > shown && (
        <button className="button" onClick={() => setShown(shown + CARDS_AT_ONCE)}>
          Show more activities
        </button>
      )}
    </>
  );
}

function Overview({ status }: { status: Status }) {
  const [notes, may] = [useOpenNotes().data?.total, useMay()];
  const activities = status.activities.filter(({ name }) => !isBuiltIn(name));
  const designer = withQuery("/designer", { new: "activity" });
  if (status.activities.length === 0) {
    return (
      <Empty icon={Sparkles} title="Nothing is tracked yet">
        <p>
          An activity is a kind of thing to follow, such as an order.{" "}
          {may.design ? (
            <>
              Define one, <Link to="/biztalk">bring yours from BizTalk</Link>, or load an event log with{" "}
              <code>milepost import</code>.
            </>
          ) : (
            "A designer defines them."
          )}
        </p>
        {may.design && (
          <Link className="button primary" to={designer}>
            Define an activity
          </Link>
        )}
      </Empty>
    );
  }
  return (
    <>
      <Activities
        cards={activities.map((it) => (
          <ActivityCard key={it.name} subject={{ activity: it.name }} counts={it} />
        ))}
      />
      {activities.length === 0 && (
        <Empty icon={Sparkles} title="Only messages are tracked so far">
          <p>
            You can <Link to="/messages">search them</Link>.{" "}
            {may.design && (
              <>
                To follow the business in them, <Link to={designer}>define an activity</Link> and fill it with a{" "}
                <Link to="/profiles">profile</Link>.
              </>
            )}
          </p>
        </Empty>
      )}
      {concerns(status, notes).map(({ tone, text, to }) => (
        <Notice
          key={text}
          tone={tone}
          action={
            <Link className="button" to={to}>
              Review
            </Link>
          }
        >
          {text}
        </Notice>
      ))}
    </>
  );
}

/** For a reader of views, who has no Health to list the notes. */
function ViewsOverview() {
  const subjects = useSubjects();
  const open = useQuery(live<Notes>(withQuery("/notes", { open: "true", limit: LISTED_NOTES }))).data;
  if (subjects.length === 0) {
    return (
      <Empty icon={EyeOff} title="Your views show nothing">
        {" "}
        <p>They may have been removed. Ask an admin for another.</p>{" "}
      </Empty>
    );
  }
  return (
    <>
      <Activities
        cards={subjects.map((it) => (
          <ViewActivityCard key={JSON.stringify(it)} subject={it} />
        ))}
      />
      {!!open?.total && (
        <Card
          title="Notes that ask for help"
          actions={open.total > LISTED_NOTES && <span className="quiet small">The latest of {number(open.total)}</span>}
        >
          <NoteList notes={open.notes} namesInstances />
        </Card>
      )}
    </>
  );
}

export function HomePage() {
  useTitle("Home");
  const [may, status, views] = [useMay(), useStatus(), useViews()];
  return (
    <div className="page narrow">
      <div className="hero">
        <h1>Where is it?</h1>
        <p className="quiet">Any ID that any system knows it by, whole or in part.</p>
        <FindBox large />
      </div>
      {may.readAll ? (
        <Loaded query={status}>{(status) => <Overview status={status} />}</Loaded>
      ) : (
        <Loaded query={views}>{() => <ViewsOverview />}</Loaded>
      )}
    </div>
  );
}
