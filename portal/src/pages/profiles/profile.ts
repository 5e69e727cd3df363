// A profile as TOML has it. Edits change only what they name, so that keys which the form does not show are kept.

export type Constant = string | number | boolean;

/** One key says where the value comes from, and others how to read it. With no key it is a blank, yet to be filled. */
export type Source = Record<string, unknown>;

export type Part = Constant | Source;

/** The parts of a list are joined. */
export type Value = Part | Part[];

export type OneOrMore<T> = T | T[];

export type Condition = Source & { is?: OneOrMore<Constant>; is_not?: OneOrMore<Constant> };

export interface Relation {
  activity: string;
  id?: Value;
}

export interface Profile {
  activity?: string;
  description?: string;
  on?: Record<string, OneOrMore<string> | undefined>;
  when?: OneOrMore<Condition>;
  each?: Value;
  id?: Value;
  at?: Value;
  begin?: boolean;
  underway?: boolean;
  end?: boolean;
  milestone?: string;
  data?: Record<string, Value | undefined>;
  continue?: Value | Part[][];
  related?: OneOrMore<Relation>;
}

export const BLANK: Source = {};

export const PATH_KINDS = { xpath: "XPath", jsonpath: "JSONPath", x12: "X12", edifact: "EDIFACT" };
export const SOURCE_KINDS = { ...PATH_KINDS, property: "Property", field: "Field" };

export const isSource = (value: unknown): value is Source =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isBlank = (value: unknown): boolean =>
  isSource(value) && Object.values(value).every((it) => it === undefined);

export const listOf = <T>(value: OneOrMore<T> | undefined): T[] =>
  value === undefined ? [] : Array.isArray(value) ? value : [value];

export const oneOrMore = <T>(list: T[]): OneOrMore<T> | undefined => (list.length > 1 ? list : list[0]);

export const kindOf = (part: Part): string | undefined =>
  isSource(part) ? [...Object.keys(SOURCE_KINDS), "join"].find((kind) => kind in part) : undefined;

/** How the joined text is read. */
export interface Reading {
  format?: unknown;
  places?: unknown;
}

export interface Pieces {
  /** At least one. */
  parts: Part[];
  reading: Reading;
}

export function piecesOf(value: Value = BLANK): Pieces {
  if (!isSource(value))
    return { parts: Array.isArray(value) && value.length === 0 ? [BLANK] : listOf(value), reading: {} };
  if ("join" in value) {
    const { join, ...reading } = value;
    return { parts: piecesOf(join as Value).parts, reading };
  }
  const { format, places, ...source } = value;
  return { parts: [source], reading: { format, places } };
}

export function valueOf({ parts, reading }: Pieces): Value {
  const [only = BLANK] = parts;
  if (isBlank(reading)) return parts.length > 1 ? parts : only;
  const isPlain = parts.length === 1 && isSource(only) && !("format" in only || "places" in only);
  return isPlain ? { ...only, ...reading } : { join: parts, ...reading };
}

/** A list of lists is several tokens, and any other list is one that is joined. */
export function tokensOf({ continue: tokens }: Profile): Value[] {
  const isSeveral = Array.isArray(tokens) && tokens.every((it) => Array.isArray(it));
  return tokens === undefined ? [] : isSeveral ? tokens.map((it) => oneOrMore(it) ?? BLANK) : [tokens];
}

export const withTokens = (profile: Profile, tokens: Value[]): Profile => ({
  ...profile,
  continue: tokens.length > 1 ? tokens.map((it) => listOf(it)) : tokens[0],
});

/** Without blanks, and without the lists and tables that held nothing else. */
export function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) {
    const kept = value.map(withoutBlanks).filter((it) => it !== undefined);
    return kept.length > 0 ? kept : undefined;
  }
  if (!isSource(value)) return value;
  const kept = Object.entries(value)
    .map(([key, it]) => [key, withoutBlanks(it)] as const)
    .filter(([, it]) => it !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
