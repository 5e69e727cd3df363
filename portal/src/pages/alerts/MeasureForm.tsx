import { labelOf, measuresOf, milestonesOf, type Catalog } from "../../analysis/catalog";
import { Select, SpanInput } from "../../ui/inputs";
import { Line, NumberInput, type RuleProps } from "./fields";

/** The unit that a measure's line is in. */
function unitOf({ measures, columns }: Catalog, measure: string): string | null | undefined {
  const [, called, argument] = /^(\w+)\("?(.*?)"?\)$/.exec(measure) ?? [];
  if (!called) return measures.find(({ name }) => name === measure)?.unit;
  return ["count", "distinct", "omitted"].includes(called)
    ? undefined
    : columns.find(({ name }) => name === argument)?.unit;
}

export function MeasureForm({ catalog, rule, edit }: RuleProps & { catalog: Catalog }) {
  const [measure, milestones] = [rule.measure ?? "", milestonesOf(catalog)];
  const sides = (["above", "below"] as const).filter((side) => rule[side] !== undefined);
  const ofNumbers = { ...catalog, columns: catalog.columns.filter(({ type }) => type !== "timestamp") };
  const measures = new Set([...measuresOf(ofNumbers).map(({ name }) => name), measure]);
  // A milestone's name could be any word, so it is told apart by a prefix.
  const windows = [
    ["all", "All instances"],
    ["open", "Those open, or completed in the last"],
    ...milestones.map((it) => [`at ${it}`, `Those that reached ${it} in the last`] as const),
  ] as const;
  const setWindow = (choice: string) =>
    edit({
      window: choice === "all" ? undefined : (rule.window ?? "1 hours"),
      time: choice.startsWith("at ") ? choice.slice(3) : undefined,
    });
  return (
    <>
      <Line label="Over">
        <Select
          aria-label="Window"
          options={windows}
          value={!rule.window ? "all" : rule.time ? `at ${rule.time}` : "open"}
          set={setWindow}
        />
        {rule.window && <SpanInput value={rule.window} set={(window) => edit({ window })} />}
      </Line>
      <Line label="The total">
        <Select
          aria-label="Measure"
          options={[...measures].map((it) => [it, labelOf(it)] as const)}
          value={measure}
          set={(measure) => edit({ measure })}
        />
      </Line>
      {sides.map((side, index) => (
        <Line key={index} label={index === 0 ? "Goes" : "Or goes"}>
          <Select
            aria-label="Side"
            disabled={sides.length > 1}
            options={["above", "below"]}
            value={side}
            set={(other) => edit({ [side]: undefined, [other]: rule[side] })}
          />
          <NumberInput aria-label="Line" step="any" value={rule[side] ?? null} set={(it) => edit({ [side]: it })} />
          {unitOf(catalog, measure)}
        </Line>
      ))}
    </>
  );
}
