import { useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { stuckFilter, stuckMeaning, useStuckCount, useUsual, type Usual } from "../../analysis/usual";
import { useMay } from "../../api/me";
import { isBuiltIn } from "../../api/messages";
import { live } from "../../api/queries";
import type { Attention, Standing, Status } from "../../api/types";
import { counted, secondsBetween, sentence, span } from "../../lib/format";
import { useEdited } from "../../lib/hooks";
import { instanceLink, searchLink } from "../../lib/links";
import { change, offsetParam, textParam, useParams, withQuery } from "../../lib/router";
import { Opener } from "../../ui/actions";
import { Select, SpanInput } from "../../ui/inputs";
import { Table } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Pager } from "../../ui/Pager";
import { Empty, Loaded } from "../../ui/states";
import { CloseDialog } from "../instance/CloseDialog";

const PAGE_ROWS = 50;
const LISTED_IDS = 3;

interface ListProps {
  kind: "orphans" | "conflicts" | "waiting";
  activity?: string;
  idleFor?: string;
  now: string;
  none: string;
}

function expected({ id, status, waiting_for: ids }: Standing): string {
  if (status === "orphan") return "Its start";
  if (ids.every((other) => other === id)) return "Its end";
  return `More under ${ids.slice(0, LISTED_IDS).join(", ")}${ids.length > LISTED_IDS ? ", …" : ""}`;
}

function List({ kind, activity, idleFor, now, none }: ListProps) {
  const offset = offsetParam(useParams());
  const query = useQuery(
    live<Attention>(withQuery("/attention", { kind, activity, idle_for: idleFor, offset, limit: PAGE_ROWS })),
  );
  return (
    <Loaded query={query}>
      {({ instances, next_offset }) => (
        <>
          {instances.length === 0 ? (
            <Empty icon={CircleCheck} title={offset > 0 ? "There are no more" : none} />
          ) : (
            <div className="card">
              <Table
                label="Instances"
                head={[
                  "Instance",
                  "Last milestone",
                  { numeric: "Idle for" },
                  kind === "conflicts" ? "Conflict" : "Still expected",
                ]}
              >
                {instances.map((it, index) => (
                  <tr key={index}>
                    <th scope="row" className="unbroken">
                      <Link to={instanceLink(it.activity, it.id, it.first_at)}>
                        {it.activity} {it.id}
                      </Link>
                    </th>
                    <td>{it.last_milestone}</td>
                    <td className="numeric">{span(secondsBetween(it.last_at, now))}</td>
                    <td className="wordy">
                      {kind === "conflicts"
                        ? it.conflicts.slice(0, 1).map(({ message, remedy }) => (
                            <div key={message}>
                              {sentence(message)} <span className="quiet">{sentence(remedy)}</span>
                            </div>
                          ))
                        : expected(it)}
                    </td>
                  </tr>
                ))}
              </Table>
            </div>
          )}
          <Pager offset={offset} size={PAGE_ROWS} next={next_offset} />
        </>
      )}
    </Loaded>
  );
}

function ActivityChoice({ status, value, offersAll }: { status: Status; value: string; offersAll?: boolean }) {
  const options = [
    ...(offersAll ? [["", "All activities"] as const] : []),
    ...status.activities.map(({ name }) => name),
  ];
  return (
    <Select
      aria-label="Activity"
      options={options}
      value={value}
      set={(name) => change({ activity: name || null, offset: null, idle: null })}
    />
  );
}

const ABOUT = {
  orphans:
    "A system reported on these, and none has reported their start. Each joins up by itself when that arrives. Until then, totals leave it out.",
  conflicts: "The events of these contradict each other, as when two customers use one order number.",
};

export function Troubled({ kind, status }: { kind: keyof typeof ABOUT; status: Status }) {
  const activity = textParam(useParams(), "activity");
  return (
    <>
      <div className="row">
        <ActivityChoice status={status} value={activity ?? ""} offersAll />
        <p className="quiet aside">{ABOUT[kind]}</p>
      </div>
      <List kind={kind} activity={activity} now={status.now} none={`There are no ${kind}`} />
    </>
  );
}

function StuckIn({ activity, usual, status }: { activity: string; usual: Usual; status: Status }) {
  const chosen = textParam(useParams(), "idle");
  const idleFor = chosen ?? usual.stuckAfter;
  const [edited, setEdited] = useEdited(idleFor);
  const [count, { operate }] = [useStuckCount(activity, idleFor).data, useMay()];
  return (
    <>
      <div className="row apart">
        <form
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            change({ idle: edited, offset: null });
          }}
        >
          <ActivityChoice status={status} value={activity} />
          <span>idle for</span>
          <SpanInput value={edited} set={setEdited} />
          {edited !== idleFor && <button className="button primary">Apply</button>}
        </form>
        {!!count && (
          <div className="row">
            <Link to={searchLink({ activity }, { filter: stuckFilter(idleFor) })}>{counted(count, "instance")}</Link>
            {operate && !isBuiltIn(activity) && (
              <Opener face="Mark all as completed…">
                {(close) => <CloseDialog activity={activity} which={{ idle_for: idleFor }} close={close} />}
              </Opener>
            )}
          </div>
        )}
      </div>
      {!chosen && <p className="quiet">{stuckMeaning(usual)}</p>}
      <List kind="waiting" activity={activity} idleFor={idleFor} now={status.now} none="None is stuck" />
    </>
  );
}

function StuckOf({ activity, status }: { activity: string; status: Status }) {
  return (
    <Loaded query={useUsual(activity)}>
      {(usual) => <StuckIn activity={activity} usual={usual} status={status} />}
    </Loaded>
  );
}

export function Stuck({ status }: { status: Status }) {
  const names = status.activities.map(({ name }) => name);
  const activity = useParams().get("activity") ?? names.find((name) => !isBuiltIn(name)) ?? names[0];
  return activity ? (
    <StuckOf activity={activity} status={status} />
  ) : (
    <Empty icon={CircleCheck} title="None is stuck" />
  );
}
