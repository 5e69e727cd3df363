// The sign-ins that begin in the address: by a link, and on coming back from the OpenID provider.

import { useSyncExternalStore } from "react";
import { call, proof, signIn } from "../api/client";
import type { ProviderStart } from "../api/types";
import { navigate } from "../lib/router";

/** Kept by the tab alone, so that a reply counts only where its sign-in began. */
const STARTED = "milepost.started-sign-in";

interface Started {
  secret: string;
  wanted: string;
}

let attempt: "pending" | Error | undefined;

function report(outcome: typeof attempt): void {
  attempt = outcome;
  dispatchEvent(new Event("storage"));
}

export const useAttempt = () => useSyncExternalStore(proof.subscribe, () => attempt);
export const isAttempting = (): boolean => attempt === "pending";
export const forgetAttempt = (): void => report(undefined);

function watch(signingIn: Promise<void>): void {
  report("pending");
  signingIn.then(forgetAttempt, report);
}

export async function goToProvider(): Promise<void> {
  const { url, secret } = await call<ProviderStart>("/sign-in/provider", {});
  sessionStorage.setItem(STARTED, JSON.stringify({ secret, wanted: location.href } satisfies Started));
  location.assign(url);
}

async function takeProviderReply(): Promise<void> {
  const reply = new URLSearchParams(location.search);
  const started = JSON.parse(sessionStorage.getItem(STARTED) ?? "null") as Started | null;
  sessionStorage.removeItem(STARTED);
  navigate(started?.wanted ?? "/", { replace: true });
  if (!started) throw new Error("This sign-in did not begin in this tab, or at this address. Sign in again");
  const [code, state] = [reply.get("code"), reply.get("state")];
  if (!code || !state) {
    const reason = reply.get("error_description") ?? reply.get("error") ?? "it gave no reason";
    throw new Error(`The provider did not sign you in: ${reason}`);
  }
  await signIn({ secret: started.secret, provider: { code, state } });
}

function takeLink(): void {
  const secret = new URLSearchParams(location.hash.slice(1)).get("sign-in");
  if (!secret) return;
  navigate(location.pathname + location.search, { replace: true });
  watch(signIn({ secret }));
}

/** Signs in with what the address holds, and takes that out of the history. */
export function followSignIns(): void {
  if (location.pathname === "/signed-in") watch(takeProviderReply());
  else takeLink();
  addEventListener("hashchange", takeLink);
}
