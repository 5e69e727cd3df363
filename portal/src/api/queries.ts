import { QueryClient, queryOptions, useQuery } from "@tanstack/react-query";
import { withQuery } from "../lib/router";
import { ApiError, call, proof } from "./client";
import { may, useMay } from "./me";
import type { Activities, Me, Notes, SavedList, Status, Views } from "./types";

const LIVE_MS = 5000;
const WATCHED_VIEWS_MS = 30_000;
/** A live answer takes at most this part of the server's time. */
const LIVE_SHARE = 1 / 20;

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // The server may be on this machine, or on a network with no internet.
      networkMode: "always",
      refetchOnWindowFocus: false,
      staleTime: 1000,
      retry: (failures, error) => failures < 1 && (!(error instanceof ApiError) || error.problem.status === 429),
    },
    mutations: { networkMode: "always" },
  },
});

// Answers go with the sign-in that got them, also when another tab replaces it.
let answeredFor = proof.get();
proof.subscribe(() => {
  if (proof.get() !== answeredFor) queryClient.clear();
  answeredFor = proof.get();
});

export const refreshAll = (): Promise<void> => queryClient.invalidateQueries();

export function once<T>(path: string, body?: unknown) {
  return queryOptions({ queryKey: [path, body], queryFn: ({ signal }) => call<T>(path, body, signal) });
}

const tookMs = new WeakMap<object, number>();

/** Asks again and again while the page is visible, the less often the longer an answer takes. */
export function live<T extends object>(path: string, body?: unknown, everyMs = LIVE_MS) {
  return queryOptions({
    queryKey: [path, body],
    async queryFn({ signal, client, queryKey }) {
      const started = performance.now();
      const reply = await call<T>(path, body, signal);
      tookMs.set(client.getQueryCache().find({ queryKey }) ?? reply, performance.now() - started);
      return reply;
    },
    refetchOnWindowFocus: true,
    refetchInterval(query) {
      const { error } = query.state;
      if (error instanceof ApiError && error.problem.status === 400) return false;
      return Math.max(everyMs, (tookMs.get(query) ?? 0) / LIVE_SHARE);
    },
  });
}

const me = live<Me>("/me");
const status = live<Status>("/status", undefined, 2000);
// These are asked again when the status shows another version of the definitions.
const activities = { ...once<Activities>("/activities"), staleTime: Infinity };
const views = { ...once<Views>("/views"), staleTime: Infinity };

/** Every page needs these, and they can be under way while it is first drawn. */
export async function prefetchBasics(): Promise<void> {
  void queryClient.prefetchQuery(activities);
  void queryClient.prefetchQuery(views);
  await queryClient.prefetchQuery(me);
  const who = queryClient.getQueryData(me.queryKey);
  if (who && may(who).readAll) await queryClient.prefetchQuery(status);
}

export const useWhoIsAsking = () => useQuery(me);
/** It stays pending for those who may not read it. */
export const useStatus = () => useQuery({ ...status, enabled: useMay().readAll });
export const useActivities = () => useQuery(activities);
export const useViews = () => useQuery(views);

/** Those who may not read the status learn of a deployment from this. For the others it gives nothing. */
export function useWatchedViews(): Views | undefined {
  const isWatched = !useMay().readAll;
  const { data } = useQuery({ ...views, refetchInterval: isWatched && WATCHED_VIEWS_MS });
  return isWatched ? data : undefined;
}

export const useSaved = () => useQuery(once<SavedList>("/saved"));
export const useOpenNotes = () => useQuery(live<Notes>(withQuery("/notes", { open: "true", limit: 1 })));
