// Words are English. Numbers, dates and the time zone are the viewer's.

import { Exact } from "../api/json";
import type { Scalar } from "../api/types";

export const viewerZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat(undefined, options);
const ROUNDED = numbers({ maximumFractionDigits: 2 });
const FIXED = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const SMALL = numbers({ maximumSignificantDigits: 3 });
const FLOAT = numbers({ maximumSignificantDigits: 21 });
const DECIMAL = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 20 });
const COMPACT = numbers({ notation: "compact", maximumSignificantDigits: 3 });
const PERCENT = numbers({ style: "percent", maximumSignificantDigits: 2 });
const MINUTES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const SECONDS = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export const number = (value: number): string => (Math.abs(value) < 1 ? SMALL : ROUNDED).format(value);
export const compact = (value: number): string => COMPACT.format(value);
export const percent = (fraction: number): string => PERCENT.format(fraction);

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${number(count)} ${count === 1 ? one : many}`;

export function bytes(count: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  return `${SMALL.format(count / 1000 ** power)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export const time = (at: string): string => MINUTES.format(new Date(at));
export const preciseTime = (at: string): string => SECONDS.format(new Date(at));
export const clockTime = (at: string | number): string => CLOCK.format(new Date(at));

export const secondsBetween = (from: string, to: string): number => (Date.parse(to) - Date.parse(from)) / 1000;

/** As a `datetime-local` input has it. */
export function localTime(at: string): string {
  const date = new Date(at);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

const UNITS = [
  { seconds: 86_400, short: "d", long: "day" },
  { seconds: 3600, short: "h", long: "hour" },
  { seconds: 60, short: "min", long: "minute" },
  { seconds: 1, short: "s", long: "second" },
];

/** In its two largest units. */
export function span(seconds: number, style: "short" | "long" = "short"): string {
  if (seconds < 0) return `−${span(-seconds, style)}`;
  const part = (count: number, unit: { short: string; long: string }) =>
    style === "long" ? counted(count, unit.long) : `${number(count)}\u00a0${unit.short}`;
  const [large, small] = UNITS.filter((unit) => seconds >= unit.seconds);
  if (!large) return part(seconds, { short: "s", long: "second" });
  const whole = Math.floor(seconds / large.seconds);
  const rest = small && whole < 10 ? Math.floor((seconds % large.seconds) / small.seconds) : 0;
  return part(whole, large) + (small && rest > 0 ? ` ${part(rest, small)}` : "");
}

export function ago(at: string, now: string): string {
  const seconds = secondsBetween(at, now);
  return Math.abs(seconds) < 5 ? "just now" : seconds < 0 ? `in ${span(-seconds)}` : `${span(seconds)} ago`;
}

export interface Kind {
  type: string;
  /** For a duration. */
  unit?: string | null;
  /** It was worked out, so that it is no ID and its last digits mean nothing. */
  isMeasure?: boolean;
}

export const isNumeric = ({ type }: Kind): boolean => ["integer", "decimal", "float", "duration"].includes(type);

export function valueText(value: Scalar | undefined, { type, unit, isMeasure }: Kind): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string") return type === "timestamp" && Date.parse(value) ? preciseTime(value) : value;
  if (Array.isArray(value)) return value.map((one) => valueText(one, { type })).join(", ");
  const digits = value instanceof Exact ? value.digits : value;
  if (type === "duration" || unit === "seconds") return span(Number(digits));
  const isTiny = digits !== 0 && Math.abs(Number(digits)) < 0.1;
  if (unit || (isMeasure && type === "float")) return (isTiny ? SMALL : FIXED).format(digits);
  // A whole number may be an order number or a year.
  if (type === "integer" && !isMeasure) return String(digits);
  return (type === "decimal" ? DECIMAL : FLOAT).format(digits);
}

/** The server's messages are written for a terminal. */
export const sentence = (text: string): string =>
  text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");

export const shortened = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text;

export const listed = (words: string[]): string => new Intl.ListFormat("en-GB").format(words);

const partOf = (type: string) => ROUNDED.formatToParts(10_000.5).find((part) => part.type === type)?.value ?? "";

export const withViewersMark = (digits: string): string => digits.replace(".", partOf("decimal"));

/** A number as the viewer writes it, as the API takes it. Nothing if it could be meant in another way. */
export function readNumber(text: string): string | undefined {
  const [whole = "", fraction, ...more] = text.trim().replace("−", "-").split(partOf("decimal"));
  const groups = whole.split(/\s/.test(partOf("group")) ? /\s/ : partOf("group"));
  const isWhole =
    groups.length === 1 ? /^-?\d+$/.test(whole) : /^-?[1-9]\d{0,2}( \d{2,3})* \d{3}$/.test(groups.join(" "));
  if (!isWhole || more.length > 0 || !/^\d+$/.test(fraction ?? "0")) return undefined;
  return groups.join("") + (fraction ? `.${fraction}` : "");
}
