import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import { once } from "../api/queries";
import type { Filter, Matches } from "../api/types";
import { isNumeric, localTime, number, readNumber, withViewersMark } from "../lib/format";
import { Field, Input, RemoveButton, Select, SpanInput } from "../ui/inputs";
import { fieldOf, labelOf, routeOf, type Catalog } from "./catalog";
import { operatorsFor, takesNoValue, takesSpan, type Choice } from "./conditions";

const SUGGESTED_FROM_ROWS = 500;

/** A clause as its inputs hold it. */
interface Draft {
  field: string;
  op: Choice;
  text: string;
}

export function firstClause(catalog: Catalog, field: string): Filter {
  const { type } = fieldOf(catalog, field);
  if (type === "timestamp") return { field, op: "in-last", value: "7 days" };
  return {
    field,
    op: type === "float" ? ">" : "=",
    value: type === "boolean" ? "true" : field === "_status" ? "active" : "",
  };
}

const DAY = ".day";

/** What kind of input a clause's value needs. */
function inputFor(catalog: Catalog, { field, op }: Pick<Draft, "field" | "op">) {
  const kind = fieldOf(catalog, field);
  if (takesNoValue(op)) return "none";
  if (kind.type === "timestamp") return takesSpan(op) ? "span" : op === "on" ? "day" : "instant";
  return kind.type === "boolean" ? "flag" : field === "_status" ? "status" : isNumeric(kind) ? "number" : "text";
}

function toDraft(catalog: Catalog, { field, op, value }: Filter): Draft {
  const draft = { field: field ?? "", op: op ?? "=", text: String(value ?? "") };
  const milestone = draft.field.slice(0, -DAY.length);
  if (op === "=" && field?.endsWith(DAY) && fieldOf(catalog, milestone).type === "timestamp")
    return { ...draft, field: milestone, op: "on" };
  const input = inputFor(catalog, draft);
  if (input === "number") return { ...draft, text: withViewersMark(draft.text) };
  return input === "instant" && Date.parse(draft.text) ? { ...draft, text: localTime(draft.text) } : draft;
}

function toFilter(catalog: Catalog, draft: Draft): Filter {
  const [{ field, op, text }, input] = [draft, inputFor(catalog, draft)];
  if (op === "on") return { field: field + DAY, op: "=", value: text };
  if (input === "none") return { field, op };
  return {
    field,
    op,
    value: input === "instant" ? new Date(text).toISOString() : input === "number" ? readNumber(text) : text,
  };
}

interface ValueProps {
  catalog: Catalog;
  draft: Draft;
  set: (text: string) => void;
}

function TextValue({ catalog: { subject }, draft, set }: ValueProps) {
  const id = useId();
  const request = { activity: subject.activity, columns: [draft.field], limit: SUGGESTED_FROM_ROWS };
  const recent = useQuery(once<Matches>(routeOf(subject, "search"), request)).data?.rows.flat() ?? [];
  return (
    <>
      <Input aria-label="Value" list={id} autoFocus required value={draft.text} set={set} />
      <datalist id={id}>
        {[...new Set(recent.filter(Boolean).map(String))].sort().map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </>
  );
}

function ValueInput(props: ValueProps) {
  const { catalog, draft, set } = props;
  const common = { "aria-label": "Value", required: true, value: draft.text, set };
  const advice = readNumber(draft.text) ? "" : `Write a number, such as ${number(1234.5)}`;
  switch (inputFor(catalog, draft)) {
    case "none":
      return null;
    case "span":
      return <SpanInput value={draft.text} set={set} />;
    case "day":
      return <Input {...common} type="date" max="9999-12-31" />;
    case "instant":
      return <Input {...common} type="datetime-local" step={1} max="9999-12-31T23:59" />;
    case "flag":
      return (
        <Select
          {...common}
          options={[
            ["true", "yes"],
            ["false", "no"],
          ]}
        />
      );
    case "status":
      return <Select {...common} options={["active", "completed", "orphan"]} />;
    case "text":
      return <TextValue {...props} />;
    case "number":
      return (
        <>
          <Input {...common} ref={(input) => input?.setCustomValidity(advice)} size={14} autoFocus />
          {fieldOf(catalog, draft.field).unit}
        </>
      );
  }
}

function Form({ apply, more, children }: { apply: () => void; more?: ReactNode; children: ReactNode }) {
  return (
    <form
      className="stack tight"
      onSubmit={(event) => {
        event.preventDefault();
        apply();
      }}
    >
      {children}
      <div className="row apart">
        {more ?? <span />}
        <button className="button primary">Apply</button>
      </div>
    </form>
  );
}

interface Props {
  catalog: Catalog;
  /** A SQL condition, a plain clause, or any of some plain clauses. */
  filter: Filter;
  apply: (filter: Filter) => void;
}

function SqlEditor({ filter, apply }: Props) {
  const [sql, setSql] = useState(filter.sql ?? "");
  return (
    <Form apply={() => apply({ sql })}>
      <Field label="SQL condition" hint="Such as: Amount > 100 and City <> 'Oslo'">
        <Input className="mono" size={48} autoFocus required value={sql} set={setSql} />
      </Field>
    </Form>
  );
}

function ClausesEditor({ catalog, filter, apply }: Props) {
  const [drafts, setDrafts] = useState(() => (filter.any ?? [filter]).map((it) => toDraft(catalog, it)));
  const fresh = (field: string) => toDraft(catalog, firstClause(catalog, field));
  const fields = catalog.columns.map(({ name }) => [name, labelOf(name)] as const);
  const any = () => drafts.map((draft) => toFilter(catalog, draft));
  const more = (
    <button
      type="button"
      className="button subtle"
      onClick={() => setDrafts([...drafts, fresh(drafts.at(-1)?.field ?? "_id")])}
    >
      <Plus /> Or
    </button>
  );
  return (
    <Form apply={() => apply(drafts.length > 1 ? { any: any() } : (any()[0] ?? filter))} more={more}>
      {drafts.map((draft, index) => {
        const set = (next: Draft) => setDrafts(drafts.with(index, next));
        const textFor = (op: Choice) =>
          inputFor(catalog, { ...draft, op }) === inputFor(catalog, draft) ? draft.text : takesSpan(op) ? "7 days" : "";
        return (
          <div key={index} className="row">
            {index > 0 && <span className="quiet">or</span>}
            <Select aria-label="Field" options={fields} value={draft.field} set={(field) => set(fresh(field))} />
            <Select
              aria-label="Operator"
              autoFocus
              options={operatorsFor(fieldOf(catalog, draft.field).type)}
              value={draft.op}
              set={(op) => set({ ...draft, op: op as Choice, text: textFor(op as Choice) })}
            />
            <ValueInput catalog={catalog} draft={draft} set={(text) => set({ ...draft, text })} />
            {drafts.length > 1 && (
              <RemoveButton what="this alternative" remove={() => setDrafts(drafts.toSpliced(index, 1))} />
            )}
          </div>
        );
      })}
    </Form>
  );
}

export function ConditionEditor(props: Props) {
  return typeof props.filter.sql === "string" ? <SqlEditor {...props} /> : <ClausesEditor {...props} />;
}
