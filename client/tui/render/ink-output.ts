import stringWidth from "string-width";

/** How ink puts the cursor inside a frame: up from its end, then to a column. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: it reads escapes
const CURSOR_PLACED = /(?:\x1b\[(\d+)A)?\x1b\[\d+G\x1b\[\?25h/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it reads escapes
const CURSOR_DOWN = /\x1b\[(\d+)B/g;

/**
 * The `stdout` to give ink's `render`, so that a resize costs no history and repeats none.
 *
 * When a frame is as tall as the window, ink erases the whole scrollback, so it is told of no height: components read
 * `process.stdout.rows`. And a narrower window wraps the frame's rows anew, while ink erases only as many as it wrote.
 */
export function inkOutput(stdout: NodeJS.WriteStream = process.stdout): NodeJS.WriteStream {
  let frame = "";
  let rowsBelowCursor = 0;
  const write = (text: string | Uint8Array, ...rest: never[]) => {
    if (typeof text !== "string") return stdout.write(text, ...rest);
    const placed = CURSOR_PLACED.exec(text);
    if (text.includes("\n")) frame = text;
    if (placed || text.includes("\n")) rowsBelowCursor = Number(placed?.[1] ?? 0);
    // A shorter window drops the rows below the cursor, and ink counts on moving down through them. Indexing scrolls.
    const scrolling = text.replace(CURSOR_DOWN, (_, rows) => "\x1bD".repeat(Number(rows)));
    return stdout.write(scrolling, ...rest);
  };
  stdout.prependListener("resize", () => {
    const above = frame.split("\n").slice(0, -1 - rowsBelowCursor);
    const added = above.reduce((sum, row) => sum + Math.max(0, Math.ceil(stringWidth(row) / stdout.columns) - 1), 0);
    if (added > 0) stdout.write(`\x1b[${added}A\x1b[J`);
  });
  return new Proxy(stdout, {
    get(target, key) {
      if (key === "write") return write;
      const value: unknown = key === "rows" ? Number.POSITIVE_INFINITY : Reflect.get(target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}
