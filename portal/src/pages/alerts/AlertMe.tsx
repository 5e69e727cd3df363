// The way from a search or a pivot to a new alert.

import { BellPlus } from "lucide-react";
import { scopeToSend } from "../../analysis/catalog";
import type { AlertRule } from "../../api/alerts";
import { useMay } from "../../api/me";
import type { Members, Scope } from "../../api/types";
import { isNumeric } from "../../lib/format";
import { newAlertLink, type Subject } from "../../lib/links";
import { Link } from "../../ui/Link";
import type { FigureLink } from "../pivot/PivotTable";

/** Watches the instances that a page shows, or those in one cell of it. */
export function ruleOf(subject: Subject, scope?: Scope, cell?: Members | null): AlertRule {
  const { filter, slices, zone } = scopeToSend(subject, scope);
  return { ...subject, filter, slice: { ...slices, ...cell }, zone };
}

/** The line starts at the figure, rounded up so that it is not crossed already. */
export const figureAlertLink =
  (subject: Subject, scope: Scope): FigureLink =>
  (cell, measure, value) => {
    if (!isNumeric(measure)) return undefined;
    const above = Math.ceil(Number((Number(value) * 100).toPrecision(15))) / 100;
    return newAlertLink({ ...ruleOf(subject, scope, cell), measure: measure.name, above, window: scope.window });
  };

export function AlertMe({ to }: { to: string }) {
  if (!useMay().keep) return null;
  return (
    <Link className="button" to={to}>
      <BellPlus /> Alert me
    </Link>
  );
}
