import { useQuery } from "@tanstack/react-query";
import { hasStatus } from "../../api/client";
import { prettyBody, recordsOfMessage, type BodyKey } from "../../api/messages";
import type { TrackedRecord } from "../../api/types";

export interface Body {
  key: BodyKey;
  /** The first record of each different body that is stored under the message's ID. */
  variants: TrackedRecord[];
  /** The one that is meant. Absent if none is stored. */
  record?: TrackedRecord;
  /** Why none is stored, if one was sent. */
  withheld?: string;
  text?: string;
  isLoading: boolean;
  error: Error | null;
}

/** A message's body, whichever of the services that handled it sent that. */
export function useBody({ id, sha256 }: BodyKey): Body {
  const listing = useQuery(recordsOfMessage(id));
  const records = listing.data?.records ?? [];
  const bySha = Map.groupBy(
    records.filter((it) => it.body),
    (it) => it.body?.sha256,
  );
  const variants = [...bySha.values()].flatMap((same) => same.slice(0, 1));
  const record = sha256 ? bySha.get(sha256)?.[0] : variants[0];
  const key = { id, sha256: sha256 ?? record?.body?.sha256 };
  const text = useQuery({ ...prettyBody(key), enabled: !!key.sha256 });
  return {
    key,
    variants,
    record,
    withheld: records.find((it) => it.body_withheld)?.body_withheld ?? undefined,
    text: text.data,
    isLoading: listing.isLoading || text.isLoading,
    error: [listing.error, text.error].find((error) => error && !hasStatus(error, 404)) ?? null,
  };
}
