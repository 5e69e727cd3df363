import type { TrackedRecord } from "../../api/types";

export const DIRECTION_WORDS = { in: "In", out: "Out" };

export const KIND_WORDS = { receive: "Receive", process: "Process", send: "Send" };

/** What a record says that its service did. */
export const deedOf = ({ direction, stage }: TrackedRecord): string =>
  [direction && DIRECTION_WORDS[direction], stage].filter(Boolean).join(": ") || "Record";

export const SKEW =
  "It took a message in before the time at which that was put out, so two clocks disagree. Times are shown as they were sent.";
