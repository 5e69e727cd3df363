// Alerts, their notices and channels, and overdue instances.

import { useQuery } from "@tanstack/react-query";
import { withQuery } from "../lib/router";
import { call } from "./client";
import { useMay } from "./me";
import { live } from "./queries";
import type { components } from "./schema";

type Schemas = components["schemas"];

export type Address = Schemas["Address"];
export type Alert = Schemas["Alert"];
export type AlertKind = Schemas["AlertKind"];
export type AlertRule = Schemas["AlertRule"];
export type AlertTried = Schemas["AlertTried"];
export type Channel = Schemas["Channel"];
export type Delivery = Schemas["Delivery"];
export type Expect = Schemas["Expect"];
export type ListedChannel = Schemas["ListedChannel"];
export type MissedDeadline = Schemas["MissedDeadline"];
export type Notice = Schemas["Notice"];
export type NoticedInstance = Schemas["NoticedInstance"];
export type Notices = Schemas["Notices"];
export type Overdue = Schemas["Overdue"];
export type OverdueList = Schemas["OverdueList"];
export type Priority = Schemas["Priority"];

/** As many as Home lists. The sidebar's count shares the request. */
const LATEST_NOTICES = 3;

export const useAlerts = () => useQuery(live<Schemas["Alerts"]>("/alerts"));
export const useChannels = () => useQuery(live<Schemas["Channels"]>("/channels"));

export const noticesOf = (query: { alert?: string; open?: "true"; before?: string; limit: number }) =>
  live<Notices>(withQuery("/notices", query));

export const useOpenNotices = () =>
  useQuery({ ...noticesOf({ open: "true", limit: LATEST_NOTICES }), enabled: useMay().read });

export const useOpenNoticeCount = (): number => useOpenNotices().data?.total ?? 0;

export const useOverdue = (query: Partial<NoticedInstance> & { limit?: number }) =>
  useQuery(live<OverdueList>(withQuery("/overdue", query)));

export const subscribe = ({ number }: Alert, subscribing: Schemas["Subscribing"]) =>
  call<Alert>(`/alerts/${number}/subscribe`, subscribing);
