import { useState, type ReactNode } from "react";
import { number } from "../lib/format";
import { Card } from "./layout";

const FIRST_ENTRIES = 12;

export function ListCard<T>({
  title,
  entries,
  children,
  after,
}: {
  title: string;
  entries: T[];
  children: (entry: T) => ReactNode;
  after?: ReactNode;
}) {
  const [shown, setShown] = useState(FIRST_ENTRIES);
  if (entries.length === 0) return null;
  return (
    <Card title={title}>
      <ul className="list">
        {entries.slice(0, shown).map((entry, index) => (
          <li key={index} className="row apart">
            {children(entry)}
          </li>
        ))}
      </ul>
      {entries.length > shown ? (
        <button className="button" onClick={() => setShown(10 * shown)}>
          Show more of {number(entries.length)}
        </button>
      ) : (
        after
      )}
    </Card>
  );
}
