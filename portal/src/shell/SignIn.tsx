import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { signIn } from "../api/client";
import { once } from "../api/queries";
import type { SignInWays } from "../api/types";
import { Field, Input } from "../ui/inputs";
import { useTitle } from "../ui/layout";
import { Failure } from "../ui/states";
import { forgetAttempt, goToProvider, useAttempt } from "./signInAttempt";

export function SignIn() {
  useTitle("Sign in");
  const ways = useQuery(once<SignInWays>("/sign-in"));
  const provider = ways.data?.provider;
  const [byToken, setByToken] = useState(false);
  const [user, setUser] = useState("");
  const [secret, setSecret] = useState("");
  const { mutate, reset, isPending, error } = useMutation({
    mutationFn: (way: () => Promise<void>) => way(),
    onMutate: forgetAttempt,
    // What it holds has the password.
    gcTime: 0,
  });
  const attempt = useAttempt();
  const failure = error ?? (attempt instanceof Error ? attempt : ways.error);
  function switchWay() {
    setByToken(!byToken);
    setSecret("");
    reset();
  }
  const secretInput = { type: "password", required: true, value: secret, set: setSecret };
  // The form would move under the pointer once the provider's button comes.
  if (ways.isPending) return null;
  return (
    <main className="sign-in">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(() => signIn(byToken ? { secret: secret.trim() } : { user: user.trim(), secret }));
        }}
      >
        <img src="/logo.svg" alt="" width={40} height={40} />
        <h1>Sign in to Milepost</h1>
        {failure && <Failure error={failure} />}
        {provider && (
          <>
            <button type="button" className="button primary" disabled={isPending} onClick={() => mutate(goToProvider)}>
              <span className="clipped">Sign in with {provider}</span>
            </button>
            <div className="or">or</div>
          </>
        )}
        {byToken ? (
          <Field label="Token">
            <Input autoFocus {...secretInput} />
          </Field>
        ) : (
          <>
            <Field label="User name">
              <Input
                autoComplete="username"
                autoCapitalize="none"
                autoFocus={!provider}
                required
                value={user}
                set={setUser}
              />
            </Field>
            <Field label="Password">
              <Input autoComplete="current-password" {...secretInput} />
            </Field>
          </>
        )}
        <button className={`button ${provider ? "" : "primary"}`} disabled={isPending}>
          Sign in
        </button>
        <button type="button" className="button" onClick={switchWay}>
          Use a {byToken ? "password" : "token"} instead
        </button>
        <p className="quiet small">
          Ask whoever runs Milepost for access. Beside the server, <code>milepost portal</code> prints a link that signs
          in.
        </p>
      </form>
    </main>
  );
}
