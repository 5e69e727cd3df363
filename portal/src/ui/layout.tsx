import { useEffect, useId, type ReactNode } from "react";
import { number } from "../lib/format";
import { Link } from "./Link";

interface PageProps {
  title: string;
  /** Stands above the title. */
  trail?: ReactNode;
  badge?: ReactNode;
  actions?: ReactNode;
  /** `fill` takes the whole window, for content that scrolls by itself. */
  shape?: "fill" | "narrow";
  children: ReactNode;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Milepost`;
  }, [title]);
}

export function Page({ title, trail, badge, actions, shape, children }: PageProps) {
  useTitle(title);
  return (
    <div className={`page ${shape ?? ""}`}>
      <header className="page-head">
        <div>
          {trail && <div className="trail">{trail}</div>}
          <div className="row">
            <h1>{title}</h1>
            {badge}
          </div>
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Card({ title, actions, children }: { title: ReactNode; actions?: ReactNode; children: ReactNode }) {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

export interface Tab {
  label: ReactNode;
  to: string;
  current: boolean;
  count?: number;
}

/** Links, since each tab has its own address. */
export function Tabs({ label, tabs, look = "tabs" }: { label: string; tabs: Tab[]; look?: "tabs" | "segments" }) {
  return (
    <nav className={look} aria-label={label}>
      {tabs.map((tab, index) => (
        <Link key={index} to={tab.to} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
          {!!tab.count && <span className="count">{number(tab.count)}</span>}
        </Link>
      ))}
    </nav>
  );
}

interface TableProps {
  label: string;
  /** A heading in an object is over numbers. */
  head: (string | { numeric: string })[];
  children: ReactNode;
}

export function Table({ label, head, children }: TableProps) {
  return (
    <div className="scroller" tabIndex={0} role="group" aria-label={label}>
      <table className="table">
        <thead>
          <tr>
            {head.map((heading, index) =>
              typeof heading === "string" ? (
                <th key={index}>{heading}</th>
              ) : (
                <th key={index} className="numeric">
                  {heading.numeric}
                </th>
              ),
            )}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Stat({ label, detail, children }: { label: string; detail?: ReactNode; children: ReactNode }) {
  return (
    <div className="stat">
      <dt>{label}</dt>
      <dd className="figure">{children}</dd>
      {detail && <dd className="quiet small">{detail}</dd>}
    </div>
  );
}
