// JSON leaves these as they are, though terminals act on them and line readers split at some.
const UNSAFE = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** One line of JSON Lines, without its line break, that is safe to print and parses to the same value. */
export const jsonLine = (value: unknown): string =>
  JSON.stringify(value).replace(UNSAFE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
