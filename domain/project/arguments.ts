const WORD = /(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|\S)+/gs;
const QUOTING = /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/gs;
const PLACEHOLDER = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|(\d+)|ARGUMENTS)/g;

const wordsOf = (text: string): string[] =>
  (text.match(WORD) ?? []).map((word) =>
    word.replace(QUOTING, (_, double?: string, single?: string, escaped = "") =>
      double === undefined ? (single ?? escaped) : double.replace(/\\(["\\])/g, "$1"),
    ),
  );

/** Fills a command's placeholders in one pass, so that arguments stay text. Unused arguments are appended. */
export function withArguments(body: string, text: string): string {
  const words = wordsOf(text);
  let used = false;
  const filled = body.replace(PLACEHOLDER, (whole, escaped: string, long?: string, short?: string) => {
    if (escaped) return whole.slice(1);
    const index = long ?? short;
    // `$5` without a sixth argument is as likely a price, or part of a shell script.
    const value = index === undefined ? text : words[Number(index)];
    used ||= value !== undefined;
    return value ?? (long ? "" : whole);
  });
  return used || !text ? filled : `${filled}\n\nARGUMENTS: ${text}`;
}
