// What is chosen on the flow page, as its address has it.

import type { BodyKey } from "../../api/messages";
import type { FlowService, TrackedRecord } from "../../api/types";
import { here, textParam } from "../../lib/router";

export const serviceChoice = (service: string, body?: string): string =>
  here({ service, records: null, body, sha: null, with: null, with_sha: null });

export const bodyChoice = (body: BodyKey, other?: BodyKey): string =>
  here({ body: body.id, sha: body.sha256, with: other?.id, with_sha: other?.sha256 });

export function chosenBodies(params: URLSearchParams): (BodyKey | undefined)[] {
  const key = (id: string, sha: string) =>
    params.has(id) ? { id: params.get(id) ?? "", sha256: textParam(params, sha) } : undefined;
  return [key("body", "sha"), key("with", "with_sha")];
}

export const bodyKeyOf = (record?: TrackedRecord): BodyKey | undefined =>
  record?.message ? { id: record.message, sha256: record.body?.sha256 } : undefined;

/** With none chosen, the page opens on what was asked for if that is a service instance, or else on what failed. */
export function usualService(services: FlowService[], asked: string): FlowService | undefined {
  return (
    services.find((it) => it.instance === asked) ??
    services.find((it) => it.state === "failed") ??
    services.find((it) => it.in.includes(asked)) ??
    services.find((it) => it.out.includes(asked)) ??
    services[0]
  );
}

/** The message that a service instance failed on, or else the asked-for one, or else what it took in. */
export function usualBody(records: TrackedRecord[], asked: string): BodyKey | undefined {
  const events = records.filter((record) => record.message);
  return bodyKeyOf(
    events.findLast((record) => record.error) ??
      events.find((record) => record.message === asked) ??
      events.findLast((record) => record.direction === "in") ??
      events[0],
  );
}

/** Where services tracked different bodies under one ID, the chosen service instance's is meant. */
export const asTracked = (key: BodyKey, records: TrackedRecord[]): BodyKey =>
  key.sha256 ? key : (bodyKeyOf(records.findLast((it) => it.message === key.id && it.body)) ?? key);
