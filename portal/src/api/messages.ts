// The routes of message tracking. An ID goes in the query, since a path could not hold every one.

import { queryOptions } from "@tanstack/react-query";
import { withQuery } from "../lib/router";
import { request } from "./client";
import { live, once } from "./queries";
import type { Flow, TrackedRecords } from "./types";

/** The built-in activity whose instances are service instances. */
export const SERVICE_INSTANCES = "ServiceInstance";

export const isBuiltIn = (activity: string): boolean => activity.toLowerCase() === SERVICE_INSTANCES.toLowerCase();

/** A span's ID is `TRACE-SPAN`. */
export const isSpan = (id: string): boolean => /^[0-9a-f]{32}-[0-9a-f]{16}$/.test(id);

/** Services may track different bodies under one message ID. With no hash, it is the earliest. */
export interface BodyKey {
  id: string;
  sha256?: string;
}

export const flowOf = (id: string, offset: number, limit: number) =>
  live<Flow>(withQuery("/messages/-/flow", { id, offset, limit }));

export const recordsOfMessage = (id: string) => once<TrackedRecords>(withQuery("/messages/-", { id }));

export const recordsOfService = (id: string, offset: number, limit: number) =>
  live<TrackedRecords>(withQuery("/service-instances/-", { id, offset, limit }));

const bodyPath = ({ id, sha256 }: BodyKey, pretty?: "true") => withQuery("/messages/-/body", { id, sha256, pretty });

export const bodyBytes = async (key: BodyKey, signal?: AbortSignal): Promise<Blob> =>
  (await request(bodyPath(key), undefined, signal)).blob();

export function prettyBody(key: BodyKey) {
  const path = bodyPath(key, "true");
  return queryOptions({
    queryKey: [path],
    queryFn: async ({ signal }) => (await request(path, undefined, signal)).text(),
    gcTime: 10_000,
  });
}
