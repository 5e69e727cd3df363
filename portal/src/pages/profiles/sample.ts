// The message that a profile is made from and tried on: a stored one, or one from outside that is never stored.

import { skipToken, useQuery } from "@tanstack/react-query";
import { stringify } from "smol-toml";
import { call } from "../../api/client";
import { bodyBytes, isSpan, recordsOfMessage, recordsOfService } from "../../api/messages";
import type { Message, Outline, TrackedRecord } from "../../api/types";
import { base64Of } from "../../lib/base64";
import type { StoredSample } from "../../lib/links";
import { namedPairs, type Pair } from "../../ui/PairInputs";
import { listOf, type Profile } from "./profile";

/** Pasted, or read from a file. */
export interface OwnSample {
  name: string;
  /** Stands for the body in the keys of queries, which are compared at every keystroke. */
  serial: number;
  base64: string;
  properties: Pair[];
}

export interface Sample extends StoredSample {
  own?: OwnSample;
}

let serial = 0;

export const ownSample = async (name: string, body: Blob, properties: Pair[] = []): Promise<OwnSample> => ({
  name,
  serial: ++serial,
  base64: await base64Of(body),
  properties,
});

/** It has no sender, so it is taken to come from where the profile looks. */
export function asMessage({ properties }: OwnSample, { on = {} }: Profile): Message {
  const [service = "Sample", kind, direction, type, stage] = ["service", "kind", "direction", "type", "stage"].map(
    (key) => listOf(on[key])[0] || undefined,
  );
  return {
    service,
    instance: "sample",
    message: "sample",
    kind: kind?.toLowerCase() as Message["kind"],
    direction: (direction?.toLowerCase() ?? (stage ? undefined : "in")) as Message["direction"],
    type,
    stage,
    properties: namedPairs(properties),
  };
}

export function useSample({ message, service, own }: Sample, namespaces: Record<string, string>) {
  const id = message ?? "";
  const records = useQuery({
    // A span's first record has its name and attributes.
    ...(isSpan(id) ? recordsOfService(id, 0, 1) : recordsOfMessage(id)),
    enabled: message !== undefined,
  });
  const all = records.data?.records ?? [];
  const usable = all.some((it) => it.body) ? all.filter((it) => it.body) : all;
  const record = usable.find((it) => it.instance === service) ?? usable[0];
  const sha256 = record?.body?.sha256;
  const bytes = useQuery({
    queryKey: ["sample", message, sha256],
    queryFn:
      message !== undefined && sha256
        ? async ({ signal }) => base64Of(await bodyBytes({ id: message, sha256 }, signal))
        : skipToken,
    staleTime: Infinity,
    gcTime: 0,
  });
  const body_base64 = own?.base64 ?? bytes.data;
  const files = [{ name: "namespaces.toml", text: stringify({ namespaces }) }];
  const which = own?.serial ?? sha256;
  const outline = useQuery({
    queryKey: ["/outlines", which, files],
    queryFn:
      body_base64 === undefined
        ? skipToken
        : ({ signal }) => call<Outline>("/outlines", { body_base64, files }, signal),
    // The tree stays while it is asked for with more prefixes, and goes with its sample.
    placeholderData: (data, query) => (query?.queryKey[1] === which ? data : undefined),
  });
  const properties: TrackedRecord["properties"] = own
    ? namedPairs(own.properties)
    : Object.fromEntries([...all, record].flatMap((it) => Object.entries(it?.properties ?? {})));
  return {
    record,
    properties,
    outline: outline.data,
    isLoading: records.isLoading || bytes.isLoading || outline.isLoading,
    error: records.error ?? bytes.error ?? outline.error,
  };
}

export type LoadedSample = ReturnType<typeof useSample>;

/** With no direction, a message would give its event twice: as it is put out, and as it is taken in. */
export const likeSample = ({ record, outline }: LoadedSample): Profile["on"] =>
  (record ?? outline) && {
    service: record?.service,
    direction: record?.direction ?? "in",
    type: record?.type ?? undefined,
    root: outline?.root ?? undefined,
  };
