import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { AlertRule, AlertTried } from "../../api/alerts";
import { once } from "../../api/queries";
import { counted, number, sentence, time } from "../../lib/format";
import { useSettled } from "../../lib/hooks";
import { Bars, Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { InstanceLink } from "./NoticeList";
import { kindOf, lacking, ruleToSend, watching } from "./rule";

const TRIED_AFTER_MS = 400;
const LISTED = 8;

const valueText = (value?: number | null) => (typeof value === "number" ? number(value) : "no value");

function Readings({ readings }: Pick<AlertTried, "readings">) {
  const [first, last] = [readings[0], readings.at(-1)];
  if (!first || !last) return null;
  const values = readings.map(({ value }) => value ?? 0);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  // Bars cannot go below their base, nor fill the height with less than 1.
  const [base, range] = [Math.min(0, least), most - Math.min(0, least) || 1];
  const bars = readings.map(({ at, value }) => ({
    value: ((value ?? base) - base) / range,
    title: `${time(at)}: ${valueText(value)}`,
  }));
  const extent = `From ${number(least)} to ${number(most)}`;
  return (
    <>
      <Bars label={extent} bars={bars} from={extent} to={`Last: ${valueText(last.value)}`} />
      <ul className="list">
        {readings
          .filter(({ fires }) => fires)
          .slice(-LISTED)
          .toReversed()
          .map(({ at, value }) => (
            <li key={at} className="row apart">
              <Time at={at} /> <strong>{valueText(value)}</strong>
            </li>
          ))}
      </ul>
    </>
  );
}

function Outcome({ tried: { summary, from, count, instances, readings, caveat } }: { tried: AlertTried }) {
  const times = readings.length > 0 ? counted(count, "time") : `on ${counted(count, "instance")}`;
  return (
    <>
      <p className="quiet">{sentence(summary)}</p>
      <p aria-live="polite">
        <strong>{count > 0 ? `It would have fired ${times}` : "It would not have fired"}</strong> since{" "}
        <Time at={from} />.{count > LISTED && " These are the latest."}
      </p>
      <Readings readings={readings} />
      {instances.length > 0 && (
        <ul className="list">
          {instances.slice(0, LISTED).map((instance, index) => (
            <li key={index}>
              <InstanceLink instance={instance} />
            </li>
          ))}
        </ul>
      )}
      {caveat && <p className="quiet small">{sentence(caveat)}</p>}
    </>
  );
}

function Trial({ rule }: { rule: AlertRule }) {
  const wanted = JSON.stringify(watching(ruleToSend(rule)));
  const settled = useSettled(wanted, TRIED_AFTER_MS);
  const query = useQuery({
    ...once<AlertTried>("/alert-trials", { rule: JSON.parse(settled) as AlertRule }),
    placeholderData: keepPreviousData,
  });
  const isOutdated = wanted !== settled || query.isPlaceholderData;
  return (
    <div className={`stack tight ${isOutdated ? "outdated" : ""}`} aria-busy={isOutdated}>
      <Loaded query={query}>{(tried) => <Outcome tried={tried} />}</Loaded>
    </div>
  );
}

export function TrialCard({ rule }: { rule: AlertRule }) {
  const obstacle = kindOf(rule).isAboutServer ? "The server keeps no history to try this kind on." : lacking(rule);
  return (
    <Card title="What it would have fired on last month">
      {obstacle ? <p className="quiet">{obstacle}</p> : <Trial rule={rule} />}
    </Card>
  );
}
