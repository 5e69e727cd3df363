import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { routeOf, scopeToSend } from "../../analysis/catalog";
import { live } from "../../api/queries";
import type { Members, Pivot, Pivoted } from "../../api/types";
import { searchLink, type Subject } from "../../lib/links";
import { toCross } from "./cross";

const withCross = (reply: Pivoted) => ({ reply, cross: toCross(reply) });

export function usePivot(subject: Subject, pivot: Pivot, isLive = true) {
  const scope = scopeToSend(subject, pivot.scope);
  const [path, request] = [
    routeOf(subject, "pivot"),
    { ...pivot, activity: subject.activity, scope, format: "json" as const },
  ];
  const query = useQuery({
    ...live<Pivoted>(path, { ...request, subtotals: true }),
    ...(!isLive && { refetchInterval: false, refetchOnWindowFocus: false }),
    placeholderData: keepPreviousData,
    select: withCross,
  });
  // With the answer's clock, the list is of the instances that were counted.
  const drillThrough = (cell: Members) => searchLink(subject, { ...scope, now: query.data?.reply.now }, cell);
  return { query, path, request, drillThrough };
}
