const DAY_MS = 86_400_000;
export const MOST_PERIODS = 2000;

export const TIME_LEVELS = ["year", "quarter", "month", "week", "day", "hour", "minute"];

export const timeLevelOf = (level: string): string | undefined => TIME_LEVELS.find((it) => level.endsWith(`.${it}`));

const isoDay = (ms: number) => new Date(ms).toISOString().slice(0, 10);
const padded = (value: number, digits: number) => String(value).padStart(digits, "0");

/** 28 December is always in a year's last ISO week. */
function weeksIn(year: number): number {
  const last = new Date(`${padded(year, 4)}-12-28`);
  const thursday = last.getTime() + (4 - (last.getUTCDay() || 7)) * DAY_MS;
  return Math.floor((thursday - Date.parse(`${padded(year, 4)}-01-01`)) / (7 * DAY_MS)) + 1;
}

function next(level: string, member: string): string | undefined {
  const [year = 0, part = 0] = member.split(/\D+/).map(Number);
  const within = (count: number, prefix: string, digits: number) =>
    `${padded(part < count ? year : year + 1, 4)}-${prefix}${padded((part % count) + 1, digits)}`;
  switch (level) {
    case "year":
      return padded(year + 1, 4);
    case "quarter":
      return within(4, "Q", 1);
    case "month":
      return within(12, "", 2);
    case "week":
      return within(weeksIn(year), "W", 2);
    case "day":
      return isoDay(Date.parse(member) + DAY_MS);
  }
}

/** Every period from `first` to `last`, so that a chart shows the ones in which nothing happened. */
export function periodsBetween(level: string, first: string, last: string): string[] | undefined {
  if (![first, last].every((member) => /^\d{4}(-[QW]?\d+){0,2}$/.test(member))) return undefined;
  const periods: string[] = [];
  for (let at: string | undefined = first; at && periods.length < MOST_PERIODS; at = next(level, at)) {
    periods.push(at);
    if (at === last) return periods;
  }
}

export const daysBefore = (day: string, days: number): string => isoDay(Date.parse(day) - days * DAY_MS);

const dates = (options: Intl.DateTimeFormatOptions) =>
  new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
const [MONTH, DAY] = [dates({ year: "numeric", month: "short" }), dates({ dateStyle: "medium" })];

export function periodText(level: string, member: string): string {
  const format = level === "month" ? MONTH : level === "day" ? DAY : undefined;
  const isPlainDate = /^\d{4}-\d\d(-\d\d)?$/.test(member) && !Number.isNaN(Date.parse(member));
  return format && isPlainDate ? format.format(new Date(member)) : member.replace(/(?<=\d)T(?=\d\d:)/, " ");
}
