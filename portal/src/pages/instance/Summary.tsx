import { CircleCheck, CircleDashed, Clock, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useUsual } from "../../analysis/usual";
import type { Instance, ProcessMap } from "../../api/types";
import { counted, listed, secondsBetween, span } from "../../lib/format";
import { hasStatus, searchLink, type Subject } from "../../lib/links";
import { Time } from "../../ui/bits";
import { Link } from "../../ui/Link";
import { FEWEST_TO_COMPARE, isSlow, usualEdge, type Step } from "./steps";

const LISTED_IDS = 5;

interface Props {
  instance: Instance;
  /** What it is compared with. */
  subject: Subject;
  /** Its last. */
  step?: Step;
  map?: ProcessMap;
  now: string;
}

const long = (seconds: number) => span(seconds, "long");

function Frame({
  tone,
  icon,
  lead,
  children,
}: {
  tone: string;
  icon: ReactNode;
  lead: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className={`summary ${tone}`} aria-label="Summary">
      {icon}
      <div>
        <p className="lead">{lead}</p>
        <p>{children}</p>
      </div>
    </section>
  );
}

function Expected({ instance: { waiting_for: ids, tokens } }: Props) {
  if (ids.length === 0 || tokens.length === 0) return null;
  const more = ids.length > LISTED_IDS ? [counted(ids.length - LISTED_IDS, "other ID")] : [];
  return ` More is expected under ${listed([...ids.slice(0, LISTED_IDS), ...more])}.`;
}

function Reached({ instance, step }: Pick<Props, "instance" | "step">) {
  if (!step)
    return (
      <>
        Its last event was on <Time at={instance.last_at} />.
      </>
    );
  return (
    <>
      It reached <strong>{step.name}</strong> on <Time at={step.at} />.
    </>
  );
}

function Active(props: Props) {
  const { instance, subject, step, map, now } = props;
  const since = step?.at ?? instance.first_at;
  const waited = secondsBetween(since, now);
  const usual = step && usualEdge(map, step.name);
  const [idle, stuckSeconds] = [
    secondsBetween(instance.last_at, now),
    useUsual(subject.activity, subject.view).data?.stuckSeconds,
  ];
  const isStuck = stuckSeconds !== undefined && idle >= stuckSeconds;
  const slow = isSlow(usual, waited);
  const verdict = slow
    ? "That is unusually long"
    : waited > (usual?.median_seconds ?? 0)
      ? "That is longer than most"
      : "That is normal";
  const others = Math.max(0, (map?.waiting.find((place) => (place.step ?? undefined) === step?.name)?.count ?? 0) - 1);
  const samePlace = {
    field: "_path",
    op: step ? ("ends-with" as const) : ("=" as const),
    value: step ? [step.name] : [],
  };
  const lead = (
    <>
      {instance.activity} {instance.id}{" "}
      {!step ? (
        "has begun, and has passed no milestone since"
      ) : waited < -60 ? (
        <>
          has <strong>{step.name}</strong> set for
        </>
      ) : (
        <>
          has been at <strong>{step.name}</strong> since
        </>
      )}{" "}
      <Time at={since} />
      {waited >= 1 && (
        <>
          , for <strong>{long(waited)}</strong>
        </>
      )}
      .
    </>
  );
  return (
    <Frame
      tone={slow || isStuck ? "warning" : "info"}
      icon={slow || isStuck ? <TriangleAlert /> : <Clock />}
      lead={lead}
    >
      {usual && waited >= 0 && `${verdict}: ${usual.to} usually follows after about ${long(usual.median_seconds)}. `}
      {map &&
        (others > 0 ? (
          <>
            <Link to={searchLink(subject, { filter: { all: [samePlace, hasStatus("active")] } })}>
              {counted(others, "other is", "others are")} waiting
            </Link>{" "}
            at the same step.
          </>
        ) : (
          "No other is waiting at this step."
        ))}
      {isStuck && ` It is stuck, with no event for ${long(idle)}.`}
      <Expected {...props} />
    </Frame>
  );
}

function Completed({ instance, subject, step }: Props) {
  const usual = useUsual(subject.activity, subject.view).data;
  const took = secondsBetween(instance.first_at, instance.last_at);
  const verdict =
    usual &&
    (took > usual.p95 * 1.01
      ? "unusually long"
      : took > usual.median * 1.25
        ? "longer than most"
        : took < usual.median * 0.8
          ? "quicker than most"
          : "about usual");
  const lead = (
    <>
      {instance.activity} {instance.id} is completed. <Reached instance={instance} step={step} />
    </>
  );
  return (
    <Frame tone="good" icon={<CircleCheck />} lead={lead}>
      {took > 0 && `It took ${long(took)} from its first event to its last.`}
      {took > 0 &&
        usual &&
        usual.completed >= FEWEST_TO_COMPARE &&
        ` That is ${verdict}: half take under ${long(usual.median)}.`}
    </Frame>
  );
}

function Orphan(props: Props) {
  const { instance, step } = props;
  const lead = (
    <>
      Only a later part of this {instance.activity} is known. <Reached instance={instance} step={step} />
    </>
  );
  return (
    <Frame tone="warning" icon={<CircleDashed />} lead={lead}>
      No system has reported its start, or said which {instance.activity} {instance.id} belongs to. It joins up by
      itself when that arrives.
      <Expected {...props} />
    </Frame>
  );
}

/** Where it is, since when, and how that compares. */
export function Summary(props: Props) {
  const Own = { active: Active, completed: Completed, orphan: Orphan }[props.instance.status];
  return <Own {...props} />;
}
