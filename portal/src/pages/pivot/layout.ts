// Which levels and measures a pivot has where, as its address holds that.

import { declaredLevels, type Catalog } from "../../analysis/catalog";
import { without } from "../../analysis/scope";
import type { Members } from "../../api/types";
import { scopeParams } from "../../lib/links";
import { change, listParam } from "../../lib/router";

export interface Layout {
  down: string[];
  across: string[];
  slices: Members;
  measures: string[];
}

export type Zone = "down" | "across" | "slices";

export function readLayout(params: URLSearchParams, { dimensions, measures }: Catalog, slices: Members = {}): Layout {
  const [declared, chosen] = [measures.map(({ name }) => name), listParam(params, "measure")];
  return {
    down: listParam(params, "row") ?? [dimensions.flatMap(declaredLevels)[0] ?? "_first_at.month"],
    across: listParam(params, "across") ?? [],
    slices,
    measures: [chosen, declared].find((names) => names?.length) ?? ["count()"],
  };
}

export function setLayout({ down, across, slices, measures }: Layout): void {
  change({
    row: down,
    across: across.length > 0 ? across : null,
    measure: measures,
    slices: scopeParams({ slices }).slices,
  });
}

/** Takes a level out of the zone `from`, and puts it into `to`, before `before` if that is there. */
export function moved(layout: Layout, level: string, from?: Zone, to?: Zone, before?: string): Layout {
  const axis = (zone: "down" | "across") => {
    const leaves = from === zone || (to !== undefined && to !== "slices");
    const others = layout[zone].filter((other) => other !== level || !leaves);
    const position = before && others.includes(before) ? others.indexOf(before) : others.length;
    return to === zone ? others.toSpliced(position, 0, level) : others;
  };
  // A slice with members goes on filtering when its level is shown.
  const stays = from !== "slices" || (to !== undefined && [layout.slices[level]].flat().length > 0);
  const slices = stays ? layout.slices : without(layout.slices, level);
  const isNew = to === "slices" && !Object.hasOwn(slices, level);
  return { ...layout, down: axis("down"), across: axis("across"), slices: isNew ? { ...slices, [level]: [] } : slices };
}
