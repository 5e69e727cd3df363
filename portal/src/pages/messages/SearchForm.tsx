import { Search } from "lucide-react";
import { useMay } from "../../api/me";
import type { MessageSearch } from "../../api/types";
import { useEdited } from "../../lib/hooks";
import { STATE_WORDS } from "../../ui/bits";
import { Field, Input, Select, TimeInput } from "../../ui/inputs";
import { Link } from "../../ui/Link";
import { namedPairs, PairInputs, type Pair } from "../../ui/PairInputs";
import { propertyText } from "./Properties";
import { DIRECTION_WORDS } from "./words";

export const TEXT_FIELDS = ["service", "type", "state", "direction", "from", "to", "text"] as const;

const ANY = ["", "Any"] as const;

export const isNarrowed = (search: MessageSearch): boolean => Object.values(search).some(Boolean);

export function SearchForm({ search, run }: { search: MessageSearch; run: (search: MessageSearch) => void }) {
  const [edited, setEdited] = useEdited<MessageSearch & { pairs?: Pair[] }>(search);
  const { readBodies } = useMay();
  const { pairs: editedPairs, ...fields } = edited;
  const pairs =
    editedPairs ?? Object.entries(search.properties ?? {}).map(([name, value]): Pair => [name, propertyText(value)]);
  const field = (name: (typeof TEXT_FIELDS)[number]) => ({
    value: edited[name] ?? "",
    set: (value: string) => setEdited({ ...edited, [name]: value || undefined }),
  });
  return (
    <form
      className="card message-search"
      role="search"
      aria-label="Messages"
      onSubmit={(event) => {
        event.preventDefault();
        run({ ...fields, properties: namedPairs(pairs) });
      }}
    >
      <div className="form-grid">
        <Field label="Service">
          <Input {...field("service")} />
        </Field>
        <Field label="Type">
          <Input {...field("type")} />
        </Field>
        <Field label="State">
          <Select options={[ANY, ...Object.entries(STATE_WORDS)]} {...field("state")} />
        </Field>
        <Field label="Direction">
          <Select options={[ANY, ...Object.entries(DIRECTION_WORDS)]} {...field("direction")} />
        </Field>
        <Field label="From">
          <TimeInput {...field("from")} />
        </Field>
        <Field label="Before">
          <TimeInput {...field("to")} />
        </Field>
        {readBodies && (
          <Field label="Text in the body">
            <Input {...field("text")} />
          </Field>
        )}
      </div>
      <div className="row apart">
        <PairInputs label="Property" pairs={pairs} set={(it) => setEdited({ ...edited, pairs: it })} />
        <div className="row">
          {isNarrowed(search) && (
            <Link className="button" to="/messages">
              Clear
            </Link>
          )}
          <button className="button primary">
            <Search /> Search
          </button>
        </div>
      </div>
    </form>
  );
}
