import type { Scalar, TrackedRecord } from "../../api/types";
import { findLink, linkedStart, messagesLink } from "../../lib/links";
import { Link } from "../../ui/Link";

/** As it was sent, since a property has no type to say that a number is no ID. */
export const propertyText = (value: Scalar | undefined): string => String(value ?? "");

/** Each value leads to the records that have the same. */
export function Properties({ properties, most }: { properties: TrackedRecord["properties"]; most?: number }) {
  const all = Object.entries(properties);
  if (all.length === 0) return null;
  return (
    <ul className="details">
      {all.slice(0, most).map(([name, value]) => {
        const text = propertyText(value);
        const start = linkedStart(text);
        return (
          <li key={name}>
            {name}{" "}
            {text.trim() && (
              <Link
                className="plain as-typed value"
                to={start === text ? messagesLink({ properties: { [name]: text } }) : findLink(start)}
              >
                {text}
              </Link>
            )}
          </li>
        );
      })}
      {most !== undefined && all.length > most && <li>and {all.length - most} more</li>}
    </ul>
  );
}
