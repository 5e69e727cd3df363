import type { Catalog } from "../../analysis/catalog";
import { ConditionEditor } from "../../analysis/ConditionEditor";
import { Chip, ScopeChips } from "../../analysis/ScopeBar";
import { useCatalog, useSubjects } from "../../analysis/subjects";
import type { AlertRule } from "../../api/alerts";
import { useMay } from "../../api/me";
import type { Subject } from "../../lib/links";
import { Select } from "../../ui/inputs";
import { Card } from "../../ui/layout";
import type { Editing } from "../designer/fields";
import { ruleOf } from "./AlertMe";
import { Line, type RuleProps } from "./fields";
import { InstanceForm, ServerForm } from "./KindForms";
import { asKind, kindOf, KINDS, telling } from "./rule";

const subjectText = ({ view, activity }: Subject): string => (view ? `${activity} in ${view}` : activity);

function Conditions({ catalog, rule: { when, filter, slice, zone, expect }, edit }: RuleProps & { catalog: Catalog }) {
  // An expectation's form has the zone beside its times.
  const scope = { filter, slices: slice, zone: expect ? undefined : zone };
  return (
    <ScopeChips
      catalog={catalog}
      scope={scope}
      setScope={(next) => edit({ filter: next.filter, slice: next.slices, zone: expect ? zone : next.zone })}
    >
      {when && (
        <Chip text={when} remove={() => edit({ when: undefined })}>
          {(close) => (
            <ConditionEditor
              catalog={catalog}
              filter={{ sql: when }}
              apply={({ sql }) => {
                close();
                edit({ when: sql });
              }}
            />
          )}
        </Chip>
      )}
    </ScopeChips>
  );
}

export function WatchCard({ value: rule, set }: Editing<AlertRule>) {
  const [kind, subjects, { readAll }] = [kindOf(rule), useSubjects(), useMay()];
  const catalog = useCatalog(rule);
  const edit = (change: AlertRule) => set({ ...rule, ...change });
  function watch(text: string) {
    const subject = subjects.find((it) => subjectText(it) === text);
    // Conditions and milestones mean nothing for another activity.
    const kept = subject?.activity === catalog?.subject.activity ? rule : { ...telling(rule), ...kind.start };
    if (subject) set({ ...kept, ...subject, view: subject.view, zone: ruleOf(subject).zone });
  }
  return (
    <Card title="What to watch for">
      <Line label="Tell me when">
        <Select
          aria-label="Kind"
          options={KINDS.filter((it) => readAll || !it.isAboutServer).map((it) => [it.kind, it.label] as const)}
          value={kind.kind}
          set={(name) => set(asKind(rule, KINDS.find((it) => it.kind === name) ?? kind))}
        />
      </Line>
      {kind.isAboutServer ? (
        <ServerForm rule={rule} edit={edit} />
      ) : (
        <Line label="Among">
          <Select
            aria-label="Instances"
            required
            options={subjects.map(subjectText)}
            value={catalog ? subjectText(catalog.subject) : (rule.view ?? rule.activity ?? "")}
            set={watch}
          />
        </Line>
      )}
      {catalog && (
        <>
          <Line label={kind.kind === "match" ? "Conditions" : "Only those where"}>
            <Conditions catalog={catalog} rule={rule} edit={edit} />
          </Line>
          <InstanceForm catalog={catalog} rule={rule} edit={edit} />
        </>
      )}
    </Card>
  );
}
