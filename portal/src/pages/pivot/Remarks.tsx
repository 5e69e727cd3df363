import { labelOf } from "../../analysis/catalog";
import { useMay } from "../../api/me";
import type { Pivoted } from "../../api/types";
import { counted, listed, percent } from "../../lib/format";
import { hasStatus, healthLink, matchingLink } from "../../lib/links";
import { timeLevelOf } from "../../lib/periods";
import { useParams } from "../../lib/router";
import { Link } from "../../ui/Link";

export function OrphansLeftOut({ count, activity }: { count: number; activity: string }) {
  const [view, may] = [useParams().get("view"), useMay()];
  if (count === 0) return null;
  const to = may.readAll ? healthLink("orphans", { activity }) : matchingLink({ view, activity }, hasStatus("orphan"));
  return (
    <>
      {" "}
      Left out: <Link to={to}>{counted(count, "orphan")}</Link>, whose start is not reported.
    </>
  );
}

/** What a reader must know before trusting the figures. */
export function Remarks({ reply, activity, zone }: { reply: Pivoted; activity: string; zone: string }) {
  const named = (measures: Pivoted["measures"]) => listed(measures.map(({ name }) => labelOf(name)));
  const omitting = Map.groupBy(
    reply.measures.filter((it) => it.omitted_open),
    (it) => it.omitted_open ?? 0,
  );
  const rounded = reply.measures.filter((it) => it.relative_error);
  return (
    <p className="quiet small">
      Counted: {counted(reply.instances, "instance")}.
      <OrphansLeftOut count={reply.orphans} activity={activity} />
      {[...omitting].map(([count, measures]) => ` Not yet in ${named(measures)}: ${counted(count, "open instance")}.`)}
      {rounded.length > 0 && ` ${named(rounded)}: within ${percent(rounded[0]?.relative_error ?? 0)}.`}
      {reply.columns.some(({ name }) => timeLevelOf(name)) && ` Dates are in ${zone}.`}
    </p>
  );
}
