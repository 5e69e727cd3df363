import { findActivity, itemFields, type Catalog } from "../../analysis/catalog";
import { useActivities } from "../../api/queries";
import type { Filter, Scalar } from "../../api/types";
import { localTime, valueText, viewerZone } from "../../lib/format";
import { linkedStart, matchingLink, searchLink } from "../../lib/links";
import { Link } from "../../ui/Link";

/** The search for the instances that have the same, or for a time the same day. Nothing if it is no column. */
export function valueLink({ subject, columns }: Catalog, field: string, value: Scalar): string | undefined {
  const [column, text] = [columns.find(({ name }) => name === field), String(value ?? "")];
  if (!column || text.trim() === "") return undefined;
  if (column.type === "timestamp") {
    const sameDay: Filter = { field: `${field}.day`, op: "=", value: localTime(text).slice(0, 10) };
    return searchLink(subject, { filter: { all: [sameDay] }, zone: subject.view ? viewerZone : undefined });
  }
  const start = linkedStart(text);
  return matchingLink(subject, start === text ? { field, op: "=", value } : { field, op: "starts-with", value: start });
}

/** An item's value, which leads to the instances that have the same. */
export function ValueLink({ catalog, name, value }: { catalog: Catalog; name: string; value: Scalar }) {
  const activities = useActivities().data;
  const activity = activities && findActivity(activities, catalog.subject.activity);
  // A reader of several views sees more items than the one view has that is searched.
  const field = [...catalog.columns, ...(activity ? itemFields(activity) : [])].find((it) => it.name === name);
  const [text, to] = [valueText(value, field ?? { type: "text" }), valueLink(catalog, name, value)];
  if (!to) return <span className="as-typed">{text}</span>;
  return (
    <Link className="plain as-typed value" to={to}>
      {text}
    </Link>
  );
}
