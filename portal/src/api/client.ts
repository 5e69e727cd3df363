import { setting } from "../lib/setting";
import { parseJson } from "./json";
import type { Problem, SignedIn, SignIn } from "./types";

/** The half of a sign-in that is not in the cookie. Empty when signed out. */
export const proof = setting("proof");

export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.problem.status === status;

function unreachable(signal?: AbortSignal): never {
  signal?.throwIfAborted();
  throw new Error("Milepost does not answer. Check that the server is running and that you are online");
}

/** With a body, the request is a POST. */
export async function request(path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
  const sentProof = proof.get();
  const reply = await fetch(`/api/v1${path}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { "milepost-proof": sentProof, "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  }).catch(() => unreachable(signal));
  if (reply.status === 401 && path !== "/sign-in" && proof.get() === sentProof) proof.set("");
  if (reply.headers.get("content-type") === "application/problem+json") {
    throw new ApiError((await reply.json()) as Problem);
  }
  // A 422 that is no problem is a receipt with rejections.
  if (!reply.ok && reply.status !== 422) throw new Error(`Something other than Milepost answered with ${reply.status}`);
  return reply;
}

export async function call<T>(path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const text = await (await request(path, body, signal)).text().catch(() => unreachable(signal));
  return parseJson(text || "null") as T;
}

export async function signIn(how: SignIn): Promise<void> {
  proof.set((await call<SignedIn>("/sign-in", how)).proof);
}

export async function signOut(): Promise<void> {
  await call("/sign-out", {});
  proof.set("");
}

export const activityPath = (activity: string): string => `/activities/${encodeURIComponent(activity)}`;
