import type { Catalog } from "../../analysis/catalog";
import type { Instance, ProcessMap } from "../../api/types";
import { listed, secondsBetween, span } from "../../lib/format";
import { Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { isSlow, usualEdge, type Step } from "./steps";
import { valueLink } from "./ValueLink";

const MOST_STEPS = 30;

interface Props {
  instance: Instance;
  steps: Step[];
  catalog: Catalog;
  /** Those that it could be seen to reach. */
  milestones: string[];
  map?: ProcessMap;
  now: string;
}

export function Timeline({ instance, steps, catalog, milestones, map, now }: Props) {
  const last = steps.at(-1);
  const shown = steps.slice(-MOST_STEPS);
  const unreached = milestones.filter((name) => !instance.milestones.includes(name));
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
          const sameDay = instance.data[step.name] === step.at && valueLink(catalog, step.name, step.at);
          return (
            <li key={index}>
              <div>
                <strong>{step.name}</strong>
                <div className="quiet">
                  {sameDay ? (
                    <Link className="plain" to={sameDay}>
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
      {unreached.length > 0 && <p className="quiet small">Not reached: {listed(unreached)}.</p>}
    </Card>
  );
}
