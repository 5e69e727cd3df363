// Who is signed in. The server enforces the rights; the portal only leaves out what would be refused.

import { createContext, use } from "react";
import type { Me } from "./types";

export const MeContext = createContext<Me | undefined>(undefined);

export function useMe(): Me {
  const me = use(MeContext);
  if (!me) throw new Error("Nobody is signed in");
  return me;
}

export function may({ rights, is_user }: Me) {
  const [admin, design, operate] = [!!rights.admin, !!rights.designer, !!rights.operator];
  const readAll = design || operate;
  const read = readAll || !!rights.views?.length;
  return {
    admin,
    design,
    operate,
    /** All data but bodies, with no view. */
    readAll,
    /** Anything at all, if only through a view. */
    read,
    readBodies: readAll && !!rights.bodies,
    /** Make notes, saved searches and alerts. */
    keep: readAll || (is_user && read),
  };
}

export type May = ReturnType<typeof may>;

export const useMay = (): May => may(useMe());
