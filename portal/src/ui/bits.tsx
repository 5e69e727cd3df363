import { CircleX } from "lucide-react";
import type { ServiceState, Standing } from "../api/types";
import { time } from "../lib/format";

export function Time({ at, format = time }: { at: string; format?: (at: string) => string }) {
  return (
    <time dateTime={at} title={at}>
      {format(at)}
    </time>
  );
}

const STATUS_WORDS = { active: "Active", completed: "Completed", orphan: "Orphan" };

export function StatusBadge({ status }: { status: Standing["status"] }) {
  const title = status === "orphan" ? "Its start has not been reported" : undefined;
  return (
    <span className={`badge ${status}`} title={title}>
      {STATUS_WORDS[status]}
    </span>
  );
}

export const STATE_WORDS = { active: "Active", completed: "Completed", failed: "Failed" };

export function StateBadge({ state }: { state: ServiceState }) {
  return (
    <span className={`badge ${state}`}>
      {state === "failed" && <CircleX />}
      {STATE_WORDS[state]}
    </span>
  );
}

export function LiveBadge({ on = true }: { on?: boolean }) {
  return <span className={`live ${on ? "on" : ""}`}>{on ? "Live" : "Paused"}</span>;
}

interface BarsProps {
  label: string;
  bars: { value: number; title: string }[];
  from: string;
  to: string;
  /** Taller bars are cut off, so that a burst does not flatten the rest. */
  ceiling?: number;
}

/** Counts over time, small and with no axes. */
export function Bars({ label, bars, from, to, ceiling = Infinity }: BarsProps) {
  const most = Math.max(1, ...bars.map((bar) => Math.min(bar.value, ceiling)));
  return (
    <div className="bars">
      <div role="img" aria-label={label}>
        {bars.map(({ value, title }, index) => (
          <span key={index} title={title}>
            <span
              className={value > most ? "cut" : undefined}
              style={{ height: value > 0 ? `max(2px, ${100 * Math.min(1, value / most)}%)` : 0 }}
            />
          </span>
        ))}
      </div>
      <div className="row apart quiet small">
        <span>{from}</span>
        <span>{to}</span>
      </div>
    </div>
  );
}
