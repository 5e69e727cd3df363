import { ListFilter } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Filter } from "../api/types";
import { time } from "../lib/format";
import { RemoveButton } from "../ui/inputs";
import { Menu } from "../ui/Menu";
import { Popover } from "../ui/Popover";
import { labelOf, type Catalog } from "./catalog";
import { ConditionEditor, firstClause } from "./ConditionEditor";
import { describe, isPlain, takesSpan } from "./conditions";
import { MemberMenu, sliceText } from "./MemberMenu";
import { conditionsOf, narrowed, setScope, useScope, withConditions, without, type Scoping } from "./scope";

interface ChipProps {
  text: string;
  remove: () => void;
  /** Its editor. */
  children?: (close: () => void) => ReactNode;
}

export function Chip({ text, remove, children }: ChipProps) {
  const face = (
    <span className="clipped" title={text}>
      {text}
    </span>
  );
  return (
    <span className="chip">
      {children ? (
        <Popover className="face" face={face}>
          {children}
        </Popover>
      ) : (
        <span className="face">{face}</span>
      )}
      <RemoveButton what={text} remove={remove} />
    </span>
  );
}

function NewCondition({ catalog, apply }: { catalog: Catalog; apply: (filter: Filter) => void }) {
  const [filter, setFilter] = useState<Filter>();
  if (filter) return <ConditionEditor catalog={catalog} filter={filter} apply={apply} />;
  const fields = catalog.columns.map(({ name }) => ({
    label: labelOf(name),
    pick: () => setFilter(firstClause(catalog, name)),
  }));
  return <Menu choices={[...fields, { label: "SQL condition…", pick: () => setFilter({ sql: "" }) }]} />;
}

const usesClock = (filter: Filter): boolean =>
  takesSpan(filter.op) || !!filter.sql || [filter.all, filter.any, filter.not].flat().some((it) => it && usesClock(it));

interface Props {
  catalog: Catalog;
  /** A pivot's zone shows the slices itself. */
  isInZone?: boolean;
  /** More chips. */
  children?: ReactNode;
}

/** The conditions that a page's instances meet. */
export function ScopeBar(props: Props) {
  return <ScopeChips {...props} scope={useScope()} setScope={setScope} />;
}

/** Conditions, each of which can be changed or dropped. */
export function ScopeChips({ catalog, isInZone, children, scope, setScope }: Props & Scoping) {
  const conditions = conditionsOf(scope);
  const editor = (filter: Filter, index: number) => (close: () => void) => {
    const apply = (next: Filter) => {
      close();
      setScope(withConditions(scope, conditions.with(index, next)));
    };
    return <ConditionEditor catalog={catalog} filter={filter} apply={apply} />;
  };
  const showsClock =
    !!scope.window || conditions.some(usesClock) || catalog.columns.some((it) => it.unit && it.name !== "_elapsed");
  return (
    <div className="row scope">
      {children}
      {Object.entries(isInZone ? {} : (scope.slices ?? {})).map(([level, members]) => (
        <Chip
          key={level}
          text={sliceText(level, members)}
          remove={() => setScope({ ...scope, slices: without(scope.slices, level) })}
        >
          {() => <MemberMenu catalog={catalog} level={level} scope={scope} setScope={setScope} />}
        </Chip>
      ))}
      {conditions.map((filter, index) => (
        <Chip
          key={index}
          text={describe(catalog, filter)}
          remove={() => setScope(withConditions(scope, conditions.toSpliced(index, 1)))}
        >
          {filter.sql || (filter.any ?? [filter]).every(isPlain) ? editor(filter, index) : undefined}
        </Chip>
      ))}
      {scope.window && (
        <Chip
          text={`Open, or completed in the last ${scope.window}`}
          remove={() => setScope({ ...scope, window: undefined })}
        />
      )}
      {scope.now && showsClock && (
        <Chip text={`Ages as of ${time(scope.now)}`} remove={() => setScope({ ...scope, now: undefined })} />
      )}
      {scope.zone && scope.zone !== catalog.zone && (
        <Chip text={`Days in ${scope.zone}`} remove={() => setScope({ ...scope, zone: undefined })} />
      )}
      <Popover
        className={`button ${isInZone ? "subtle" : ""}`}
        face={
          <>
            <ListFilter /> {isInZone ? "Condition" : "Filter"}
          </>
        }
      >
        {(close) => (
          <NewCondition
            catalog={catalog}
            apply={(filter) => {
              close();
              setScope(narrowed(scope, filter));
            }}
          />
        )}
      </Popover>
    </div>
  );
}
