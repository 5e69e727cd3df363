import { here, useParams } from "../lib/router";
import { Link } from "./Link";

interface Props {
  /** The offset's name in the address. */
  param?: string;
  offset: number;
  size: number;
  next?: number | null;
}

export function Pager({ param = "offset", offset, size, next }: Props) {
  if (offset === 0 && !next) return null;
  return (
    <div className="row">
      {offset > 0 && (
        <Link className="button" to={here({ [param]: Math.max(0, offset - size) })}>
          Previous
        </Link>
      )}
      {next && (
        <Link className="button" to={here({ [param]: next })}>
          Next
        </Link>
      )}
    </div>
  );
}

/** For a list in which each page names only the next. */
export function CursorPager({ param, next }: { param: string; next?: number | null }) {
  return (
    <div className="row">
      {useParams().has(param) && (
        <Link className="button" to={here({ [param]: null })}>
          First page
        </Link>
      )}
      {next && (
        <Link className="button" to={here({ [param]: next })}>
          Next
        </Link>
      )}
    </div>
  );
}
