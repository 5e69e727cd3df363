import { ChevronDown, ChevronRight } from "lucide-react";
import { useState, type CSSProperties } from "react";
import { counted } from "../../lib/format";
import { Input } from "../../ui/inputs";
import { toggled } from "../../ui/Menu";

/** The rows are drawn again at each change to the profile. */
const ROWS_AT_ONCE = 300;
const SEARCHED_FROM = 20;

export interface TreeNode {
  depth: number;
  name: string;
  value?: string | null;
  /** Its path. */
  title?: string;
  /** It is the first level of something that repeats. */
  repeats?: boolean;
  /** What takes its value. It is asked only of rows that are drawn. */
  uses: () => string[];
  /** Absent if it has nothing to give to the target. */
  pick?: () => void;
}

/** The positions of those that have the text, and of the nodes that hold them. */
function matching(nodes: TreeNode[], text: string): number[] {
  const [kept, trail] = [new Set<number>(), [] as number[]];
  nodes.forEach(({ depth, name, value }, index) => {
    trail.splice(depth, Infinity, index);
    if (`${name}\n${value ?? ""}`.toLowerCase().includes(text)) trail.forEach((it) => kept.add(it));
  });
  return [...kept];
}

function unfolded(nodes: TreeNode[], folded: number[]): number[] {
  let hiddenBelow = Infinity;
  return nodes.flatMap(({ depth }, index) => {
    if (depth > hiddenBelow) return [];
    hiddenBelow = folded.includes(index) ? depth : Infinity;
    return [index];
  });
}

export function Tree({ label, nodes }: { label: string; nodes: TreeNode[] }) {
  const [text, setText] = useState("");
  const [folded, setFolded] = useState<number[]>([]);
  const [count, setCount] = useState(ROWS_AT_ONCE);
  const sought = text.trim().toLowerCase();
  const shown = sought ? matching(nodes, sought) : unfolded(nodes, folded);
  return (
    <>
      {nodes.length >= SEARCHED_FROM && (
        <Input
          type="search"
          aria-label={`Narrow: ${label}`}
          placeholder="Find a name or a value…"
          value={text}
          set={setText}
        />
      )}
      <ul className="tree" aria-label={label}>
        {shown.slice(0, count).map((index) => {
          const { depth, name, value, title, repeats, uses, pick } = nodes[index]!;
          const isOpen = !folded.includes(index);
          return (
            <li key={index} style={{ "--depth": depth } as CSSProperties}>
              {!sought && (nodes[index + 1]?.depth ?? 0) > depth && (
                <button
                  className="icon-button"
                  aria-label={`What ${name} holds`}
                  aria-expanded={isOpen}
                  onClick={() => setFolded(toggled(folded, index))}
                >
                  {isOpen ? <ChevronDown /> : <ChevronRight />}
                </button>
              )}
              <button className="node" title={title} aria-disabled={!pick} onClick={pick}>
                <span className="name">{name}</span> <span className="clipped quiet">{value}</span>
                {repeats && <span className="badge"> repeats</span>}
                {uses().map((use, position) => (
                  <span key={position} className="badge info">
                    {" "}
                    {use}
                  </span>
                ))}
              </button>
            </li>
          );
        })}
        {shown.length === 0 && <li className="quiet">Nothing has this text</li>}
        {shown.length > count && (
          <li>
            <button className="button subtle" onClick={() => setCount(4 * count)}>
              Show more of {counted(shown.length, "node")}
            </button>
          </li>
        )}
      </ul>
    </>
  );
}
