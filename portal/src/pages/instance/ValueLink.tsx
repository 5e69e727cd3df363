import type { Activity, Scalar } from "../../api/types";
import { valueText } from "../../lib/format";
import { matchingLink } from "../../lib/links";
import { Link } from "../../ui/Link";
import { dayLink } from "./Timeline";

/** Longer text would make an address that servers refuse, so it is searched for by its start. */
const LINKED_CHARACTERS = 300;

/** An item's value, which leads to the instances that have the same. */
export function ValueLink({ activity, name, value }: { activity?: Activity; name: string; value: Scalar }) {
  const type = activity?.items.find((item) => item.name === name)?.type;
  const text = valueText(value, { type: type === "milestone" ? "timestamp" : (type ?? "text") });
  if (!activity || !type || text.trim() === "") return <span className="as-typed">{text}</span>;
  const start = [...text].slice(0, LINKED_CHARACTERS).join("");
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
