import type { Activity, Scalar } from "../../api/types";
import { valueText } from "../../lib/format";
import { linkedStart, matchingLink } from "../../lib/links";
import { Link } from "../../ui/Link";
import { dayLink } from "./Timeline";

/** An item's value, which leads to the instances that have the same. */
export function ValueLink({ activity, name, value }: { activity?: Activity; name: string; value: Scalar }) {
  const type = activity?.items.find((item) => item.name === name)?.type;
  const text = valueText(value, { type: type === "milestone" ? "timestamp" : (type ?? "text") });
  if (!activity || !type || text.trim() === "") return <span className="as-typed">{text}</span>;
  const start = linkedStart(text);
  const clause = start === text ? { op: "=" as const, value } : { op: "starts-with" as const, value: start };
  const to =
    type === "milestone"
      ? dayLink(activity.name, name, String(value))
      : matchingLink({ activity: activity.name }, { field: name, ...clause });
  return (
    <Link className="plain as-typed value" to={to}>
      {text}
    </Link>
  );
}
