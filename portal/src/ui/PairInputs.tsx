import { AddButton, Input, RemoveButton } from "./inputs";

export type Pair = [name: string, value: string];

interface Props {
  /** One of them, as a heading has it. */
  label: string;
  pairs: Pair[];
  set: (pairs: Pair[]) => void;
  /** A name may have several values. Otherwise a second one would silently replace the first. */
  repeats?: boolean;
}

export function PairInputs({ label, pairs, set, repeats }: Props) {
  const what = label.toLowerCase();
  const isTwice = (name: string, index: number) =>
    !repeats && pairs.slice(0, index).some(([other]) => other.trim() === name.trim());
  return (
    <div className="stack tight">
      {pairs.map(([name, value], index) => (
        <div key={index} className="row unbroken">
          <Input
            ref={(input) => input?.setCustomValidity(isTwice(name, index) ? `This ${what} is given twice` : "")}
            aria-label={`Name of the ${what}`}
            placeholder={label}
            required
            autoFocus={!name}
            value={name}
            set={(it) => set(pairs.with(index, [it, value]))}
          />
          is
          <Input aria-label={`Value of the ${what}`} value={value} set={(it) => set(pairs.with(index, [name, it]))} />
          <RemoveButton what={name || `this ${what}`} remove={() => set(pairs.toSpliced(index, 1))} />
        </div>
      ))}
      <AddButton add={() => set([...pairs, ["", ""]])}>{label}</AddButton>
    </div>
  );
}

export const namedPairs = (pairs: Pair[]): Record<string, string> =>
  Object.fromEntries(pairs.filter(([name]) => name.trim()).map(([name, value]) => [name.trim(), value]));
