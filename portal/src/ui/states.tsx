import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from "lucide-react";
import { Component, type ReactNode } from "react";
import { sentence } from "../lib/format";
import { Link } from "./Link";

export type Tone = "info" | "good" | "warning" | "bad";

const ICONS = { info: Info, good: CircleCheck, warning: TriangleAlert, bad: CircleAlert };

export function Notice({ tone, action, children }: { tone: Tone; action?: ReactNode; children: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  const action = retry && (
    <button type="button" className="button" onClick={() => void retry()}>
      Try again
    </button>
  );
  return (
    <Notice tone="bad" action={action}>
      {sentence(error.message)}
    </Notice>
  );
}

export function Loading({ lines = 3 }: { lines?: number }) {
  return (
    <div className="loading" role="status" aria-label="Loading" aria-busy>
      {Array.from({ length: lines }, (_, line) => (
        <span key={line} className="bone" />
      ))}
    </div>
  );
}

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** Shows an answer, or that it is coming, or why it is not. An answer that could not be refreshed stays, and says so. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  const { data, error, refetch } = query;
  return (
    <>
      {error && <Failure error={error} retry={refetch} />}
      {data !== undefined ? children(data) : !error && <Loading />}
    </>
  );
}

interface BoundaryProps {
  /** An error holds only at this address. */
  at: string;
  children: ReactNode;
}

export class ErrorBoundary extends Component<BoundaryProps, { error?: Error; at?: string }> {
  state: { error?: Error; at?: string } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  static getDerivedStateFromProps({ at }: BoundaryProps, state: { at?: string }) {
    return at === state.at ? null : { at, error: undefined };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <div className="page narrow">
        <h1>This page cannot be shown</h1>
        <Failure error={this.state.error} retry={() => location.reload()} />
        <Link to="/">Go to the home page</Link>
      </div>
    );
  }
}
