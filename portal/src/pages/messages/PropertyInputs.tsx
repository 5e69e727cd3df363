import { AddButton, Input, RemoveButton } from "../../ui/inputs";

export type Pair = [name: string, value: string];

export const namedPairs = (pairs: Pair[]): Record<string, string> =>
  Object.fromEntries(pairs.filter(([name]) => name.trim()).map(([name, value]) => [name.trim(), value]));

export function PropertyInputs({ pairs, set }: { pairs: Pair[]; set: (pairs: Pair[]) => void }) {
  return (
    <div className="stack tight">
      {pairs.map(([name, value], index) => (
        <div key={index} className="row unbroken">
          <Input
            // A second value under one name would silently replace the first.
            ref={(input) =>
              input?.setCustomValidity(
                pairs.slice(0, index).some(([other]) => other.trim() === name.trim())
                  ? "This property is given twice"
                  : "",
              )
            }
            aria-label="Name of the property"
            placeholder="Property"
            required
            autoFocus={!name}
            value={name}
            set={(it) => set(pairs.with(index, [it, value]))}
          />
          is
          <Input aria-label="Value of the property" value={value} set={(it) => set(pairs.with(index, [name, it]))} />
          <RemoveButton what={name || "this property"} remove={() => set(pairs.toSpliced(index, 1))} />
        </div>
      ))}
      <AddButton add={() => set([...pairs, ["", ""]])}>Property</AddButton>
    </div>
  );
}
