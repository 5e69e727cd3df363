import type { Activity, Instance, ProcessMap } from "../../api/types";
import { listed, localTime, secondsBetween, span } from "../../lib/format";
import { matchingLink } from "../../lib/links";
import { Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { isSlow, usualEdge, type Step } from "./steps";

const MOST_STEPS = 30;

interface Props {
  instance: Instance;
  steps: Step[];
  activity?: Activity;
  map?: ProcessMap;
  now: string;
}

export const dayLink = (activity: string, milestone: string, at: string): string =>
  matchingLink({ activity }, { field: `${milestone}.day`, op: "=", value: localTime(at).slice(0, 10) });

export function Timeline({ instance, steps, activity, map, now }: Props) {
  const last = steps.at(-1);
  const shown = steps.slice(-MOST_STEPS);
  const unreached =
    activity?.items.filter(({ name, type }) => type === "milestone" && !instance.milestones.includes(name)) ?? [];
  function wait(from: Step, until: string, to?: string) {
    const [seconds, edge] = [secondsBetween(from.at, until), usualEdge(map, from.name, to)];
    return (
      <div className="wait">
        <span className={isSlow(edge, seconds) ? "badge warning" : undefined}>
          {span(seconds)}
          {to ? "" : " so far"}
        </span>
        {edge && <span className="quiet small">usually {span(edge.median_seconds)}</span>}
      </div>
    );
  }
  const next = last && usualEdge(map, last.name)?.to;
  return (
    <Card title={shown.length < steps.length ? `The last ${MOST_STEPS} milestones` : "Milestones"}>
      {steps.length === 0 && <p className="quiet">It has passed none yet.</p>}
      <ol className="timeline">
        {shown.map((step, index) => {
          const before = shown[index - 1];
          return (
            <li key={index}>
              <div>
                <strong>{step.name}</strong>
                <div className="quiet">
                  {instance.data[step.name] === step.at ? (
                    <Link className="plain" to={dayLink(instance.activity, step.name, step.at)}>
                      <Time at={step.at} />
                    </Link>
                  ) : (
                    <Time at={step.at} />
                  )}
                  {step.source && ` · ${step.source}`}
                </div>
              </div>
              {before && wait(before, step.at, step.name)}
            </li>
          );
        })}
        {instance.status === "active" && last && secondsBetween(last.at, now) >= 0 && (
          <li className="ahead">
            <div>
              <strong>Waiting</strong>
              {next && <div className="quiet">{next} is most often next</div>}
            </div>
            {wait(last, now)}
          </li>
        )}
      </ol>
      {unreached.length > 0 && <p className="quiet small">Not reached: {listed(unreached.map(({ name }) => name))}.</p>}
    </Card>
  );
}
