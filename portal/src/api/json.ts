/** A number with more digits than a float holds. It goes back to the server as text, which the API takes. */
export class Exact {
  constructor(readonly digits: `${number}`) {}

  toString(): string {
    return this.digits;
  }

  toJSON(): string {
    return this.digits;
  }
}

export type Value = string | number | boolean | null | Exact;

/** Filters and slices also take lists. */
export type Scalar = Value | Value[];

const LONG_NUMBER = /[\d.]{17}|\d{16}/;

export function parseJson(text: string): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value: unknown, context?: { source?: `${number}` }) => {
    const source = context?.source;
    if (typeof value !== "number" || !source || /e/i.test(source)) return value;
    const significant = (digits: string) => digits.replace(/e.*|\D/g, "").replace(/^0+|0+$/g, "");
    return significant(source) === significant(String(value)) ? value : new Exact(source);
  });
}
