const isHighSurrogate = (unit: number): boolean => unit >= 0xd800 && unit <= 0xdbff;

/** `text` without the first half of a surrogate pair at its end. */
export const withoutHalfPair = (text: string): string =>
  isHighSurrogate(text.charCodeAt(text.length - 1)) ? text.slice(0, -1) : text;

/** The start of `text`, at most `maxUnits` UTF-16 units long. Never splits a surrogate pair. */
export const clip = (text: string, maxUnits: number): string =>
  text.length <= maxUnits ? text : withoutHalfPair(text.slice(0, Math.max(0, maxUnits)));

const encoder = new TextEncoder();

/** In UTF-8. */
export const byteLength = (text: string): number => encoder.encode(text).length;

/** The start of `text` that fits in `maxBytes` of UTF-8, in whole characters. */
export function clipBytes(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes) return text;
  return text.slice(0, encoder.encodeInto(text, new Uint8Array(Math.max(0, maxBytes))).read);
}

// ECMA-48: control sequences, terminated control strings (titles, links, clipboard), and short escapes.
const ESCAPES =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being removed
  /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)|\x1b[ -/]*[0-~]/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being removed
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const BIDI_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

/**
 * Text that is safe to print. Terminal escapes and control characters go, except `\n` and `\t`. A lone `\r` becomes a
 * line break, so it hides nothing. Characters that reorder text are shown as `<U+202E>`.
 */
export const plainText = (text: string): string =>
  text
    .replace(ESCAPES, "")
    .replace(/\r\n?/g, "\n")
    .replace(CONTROLS, "")
    .replace(BIDI_CONTROLS, (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`);
