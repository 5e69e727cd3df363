import type { FlowService } from "../../api/types";
import { number, preciseTime, secondsBetween, span } from "../../lib/format";
import { StateBadge, Time } from "../../ui/bits";
import { Table } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { SKEW } from "../messages/words";
import { serviceChoice } from "./choice";

export const timeTaken = ({ started_at, ended_at }: FlowService): string | undefined =>
  ended_at ? span(secondsBetween(started_at, ended_at)) : undefined;

/** Those that failed come first. */
export function ServiceList({ services, chosen }: { services: FlowService[]; chosen?: string }) {
  const hasFailed = (it: FlowService) => Number(it.state === "failed");
  return (
    <div className="card service-list">
      <Table
        label="Service instances"
        head={["Service", "State", "Started", { numeric: "Took" }, { numeric: "In" }, { numeric: "Out" }]}
      >
        {services
          .toSorted((a, b) => hasFailed(b) - hasFailed(a))
          .map((it) => (
            <tr key={it.instance}>
              <th scope="row">
                <Link to={serviceChoice(it.instance)} aria-current={it.instance === chosen || undefined}>
                  {it.service}
                </Link>
                <div className="quiet small id clipped">{it.trace ? it.type : it.instance}</div>
              </th>
              <td>
                <StateBadge state={it.state} />
              </td>
              <td>
                <Time at={it.started_at} format={preciseTime} />{" "}
                {it.before_parent && (
                  <span className="badge warning" title={SKEW}>
                    Clocks disagree
                  </span>
                )}
              </td>
              <td className="numeric">{timeTaken(it)}</td>
              <td className="numeric">{number(it.in_count)}</td>
              <td className="numeric">{number(it.out_count)}</td>
            </tr>
          ))}
      </Table>
    </div>
  );
}
