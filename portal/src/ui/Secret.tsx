import { useMutation } from "@tanstack/react-query";
import { Check, Copy } from "lucide-react";
import { Failure } from "./states";

/** Text that is shown once, to be copied. It goes in a row. */
export function Secret({ label, text, autoFocus }: { label: string; text: string; autoFocus?: boolean }) {
  const { mutate, isSuccess, error } = useMutation({ mutationFn: () => navigator.clipboard.writeText(text) });
  return (
    <>
      <input
        className="mono secret"
        aria-label={label}
        autoFocus={autoFocus}
        readOnly
        value={text}
        onFocus={(event) => event.target.select()}
      />
      {/* Over plain HTTP to another host, a page has no clipboard. */}
      {isSecureContext && (
        <button type="button" className="button" aria-live="polite" onClick={() => mutate()}>
          {isSuccess ? <Check /> : <Copy />} {isSuccess ? "Copied" : "Copy"}
        </button>
      )}
      {error && <Failure error={error} />}
    </>
  );
}
