import { CircleX } from "lucide-react";
import { counted, shortened } from "../../lib/format";
import { Time } from "../../ui/bits";
import { Link } from "../../ui/Link";

const LISTED_HOPS = 3;
const ERROR_CHARACTERS = 300;

interface Hop {
  service: string;
  at: string;
  error?: string | null;
  to: string;
}

/** Service instances that failed, each with the way to it. */
export function FailedHops({ hops }: { hops: Hop[] }) {
  const line = ({ service, at, error, to }: Hop) => (
    <li key={to}>
      <Link to={to}>
        <strong>{service} failed</strong>
      </Link>{" "}
      on <Time at={at} />
      {error && `: ${shortened(error, ERROR_CHARACTERS)}`}
    </li>
  );
  if (hops.length === 0) return null;
  return (
    <section className="notice bad failed-hops" aria-label="Failures">
      <CircleX />
      <div>
        <ul>{hops.slice(0, LISTED_HOPS).map(line)}</ul>
        {hops.length > LISTED_HOPS && (
          <details>
            <summary>{counted(hops.length - LISTED_HOPS, "more failure")}</summary>
            <ul>{hops.slice(LISTED_HOPS).map(line)}</ul>
          </details>
        )}
      </div>
    </section>
  );
}
