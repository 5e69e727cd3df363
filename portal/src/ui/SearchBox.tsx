import { useEdited } from "../lib/hooks";
import { change, useParams } from "../lib/router";
import { Input } from "./inputs";

/** Sets `q` in the address. A new search starts from the first page, so it drops the parameter named by `cursor`. */
export function SearchBox({ label, placeholder, cursor }: { label: string; placeholder: string; cursor: string }) {
  const [typed, setTyped] = useEdited(useParams().get("q") ?? "");
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        change({ q: typed || null, [cursor]: null });
      }}
    >
      <Input type="search" aria-label={label} placeholder={placeholder} value={typed} set={setTyped} />
    </form>
  );
}
