import { ArrowDown, ArrowUp } from "lucide-react";
import { useMemo } from "react";
import { fieldOf, labelWithUnit, routeOf, type Catalog } from "../../analysis/catalog";
import { useMay } from "../../api/me";
import { isBuiltIn } from "../../api/messages";
import type { Matches, Scalar, Search, ServiceState, Standing } from "../../api/types";
import { time } from "../../lib/format";
import { flowLink, instanceLink, matchingLink } from "../../lib/links";
import { here } from "../../lib/router";
import { StateBadge, StatusBadge, Time } from "../../ui/bits";
import { Grid, type GridColumn } from "../../ui/Grid";
import { Link } from "../../ui/Link";
import { Failure } from "../../ui/states";
import { useMatches } from "./useMatches";

const DEFAULT_SORT = "-_first_at";

function gridColumn(catalog: Catalog, name: string, position: number, sort: string, readsAll: boolean): GridColumn {
  const { subject } = catalog;
  const hasFlows = readsAll && isBuiltIn(subject.activity);
  const view = hasFlows ? undefined : subject.view;
  const field = fieldOf(catalog, name);
  const sorted = sort === name ? "ascending" : sort === `-${name}` ? "descending" : undefined;
  const descends = sorted ? sorted === "ascending" : field.type !== "text";
  const label = labelWithUnit(field);
  function cell(row: Scalar[], text: string) {
    const value = row[position];
    // The request's last column is the first event's time, which tells the runs of a reused ID apart.
    if (name === "_id") return <Link to={instanceLink(subject.activity, text, String(row.at(-1)), view)}>{text}</Link>;
    if (isBuiltIn(subject.activity)) {
      if (name === "State" && text) return <StateBadge state={text as ServiceState} />;
      if (hasFlows && (name === "Message" || name === "Trace") && text) return <Link to={flowLink(text)}>{text}</Link>;
      // One that failed is completed too, which must not look fine.
      if (name === "_status") return text;
    }
    if (name === "_status") return <StatusBadge status={text as Standing["status"]} />;
    if (field.type === "timestamp") return text && <Time at={String(value)} format={time} />;
    if (!text || field.unit) return text;
    return (
      <Link className="plain" tabIndex={-1} to={matchingLink(subject, { field: name, op: "=", value })}>
        {text}
      </Link>
    );
  }
  const heading = (
    <Link className="sorter" to={here({ sort: descends ? `-${name}` : name })}>
      <span className="clipped">{label}</span>
      {sorted && (sorted === "ascending" ? <ArrowUp /> : <ArrowDown />)}
    </Link>
  );
  return { ...field, label, heading, sorted, cell };
}

export function Results({ catalog, request, firstPage }: { catalog: Catalog; request: Search; firstPage: Matches }) {
  const { error, retry, ...rows } = useMatches(routeOf(catalog.subject, "search"), request, firstPage);
  const { readAll } = useMay();
  const sort = request.sort?.[0] ?? DEFAULT_SORT;
  const columns = useMemo(
    () =>
      firstPage.columns.slice(0, -1).map(({ name }, position) => gridColumn(catalog, name, position, sort, readAll)),
    [catalog, firstPage, sort, readAll],
  );
  return (
    <>
      {error && <Failure error={error} retry={retry} />}
      <Grid label="Matching instances" columns={columns} sample={firstPage.rows} {...rows} />
    </>
  );
}
