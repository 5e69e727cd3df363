import { useState, useSyncExternalStore } from "react";
import { proof, signIn } from "../api/client";
import { navigate } from "../lib/router";
import { useAction } from "../ui/actions";
import { Field, Input } from "../ui/inputs";
import { useTitle } from "../ui/layout";
import { Failure } from "../ui/states";

/** How signing in by a link is going. */
let attempt: "pending" | Error | undefined;

function report(outcome: typeof attempt): void {
  attempt = outcome;
  dispatchEvent(new Event("storage"));
}

export const useLinkAttempt = () => useSyncExternalStore(proof.subscribe, () => attempt);

/** Signs in with the secret of a link, and takes it out of the address. */
export function followSignInLinks(): void {
  function follow() {
    const secret = new URLSearchParams(location.hash.slice(1)).get("sign-in");
    if (!secret) return;
    navigate(location.pathname + location.search, { replace: true });
    report("pending");
    signIn(secret).then(() => report(undefined), report);
  }
  follow();
  addEventListener("hashchange", follow);
}

export function SignIn() {
  useTitle("Sign in");
  const [token, setToken] = useState("");
  const { mutate, isPending, error } = useAction(
    () => signIn(token),
    () => report(undefined),
  );
  const failure = useLinkAttempt();
  const shown = error ?? (failure instanceof Error ? failure : undefined);
  return (
    <main className="sign-in">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          mutate();
        }}
      >
        <img src="/logo.svg" alt="" width={40} height={40} />
        <h1>Sign in to Milepost</h1>
        <Field label="Token">
          <Input type="password" autoComplete="current-password" autoFocus required value={token} set={setToken} />
        </Field>
        {shown && <Failure error={shown} />}
        <button className="button primary" disabled={isPending}>
          Sign in
        </button>
        <p className="quiet small">
          Ask whoever runs Milepost for a token or a link. Beside the server, <code>milepost portal</code> prints a link
          that signs in.
        </p>
      </form>
    </main>
  );
}
