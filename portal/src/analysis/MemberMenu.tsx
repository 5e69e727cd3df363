import { useQuery } from "@tanstack/react-query";
import type { Value } from "../api/json";
import { once } from "../api/queries";
import type { Pivoted, Scalar } from "../api/types";
import { number } from "../lib/format";
import { Menu } from "../ui/Menu";
import { Loaded } from "../ui/states";
import { labelOf, routeOf, scopeToSend, type Catalog } from "./catalog";
import { memberText, without, type Scoping } from "./scope";

export function sliceText(level: string, members: Scalar | undefined): string {
  const texts = [members].flat().map((member) => memberText(level, member));
  return `${labelOf(level)}: ${texts.join(", ") || "all"}`;
}

/** Chooses the members of one level that a slice keeps. */
export function MemberMenu({
  catalog: { subject },
  level,
  scope,
  setScope,
}: Scoping & { catalog: Catalog; level: string }) {
  const others = scopeToSend(subject, { ...scope, slices: without(scope.slices, level) });
  const request = { activity: subject.activity, dimensions: [level], measures: ["count()"], scope: others };
  const members = useQuery(once<Pivoted>(routeOf(subject, "pivot"), request));
  const chosen = [scope.slices?.[level]].flat().filter((member) => member !== undefined);
  const choice = ([member = null, count]: Scalar[], type?: string) => {
    const rest = chosen.filter((other) => JSON.stringify(other) !== JSON.stringify(member));
    const checked = rest.length < chosen.length;
    const slices = { ...scope.slices, [level]: checked ? rest : [...rest, member as Value] };
    return {
      label: memberText(level, member, type),
      hint: number(Number(count)),
      checked,
      pick: () => setScope({ ...scope, slices }),
    };
  };
  return (
    <Loaded query={members}>
      {({ rows, columns }) => <Menu choices={rows.map((row) => choice(row, columns[0]?.type))} />}
    </Loaded>
  );
}
