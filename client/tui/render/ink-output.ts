/**
 * The `stdout` to give ink's `render`. When a frame is as tall as the window, as after the window has shrunk, ink
 * erases the whole scrollback. So it is told of no height; components read `process.stdout.rows`.
 */
export const inkOutput = (stdout: NodeJS.WriteStream = process.stdout): NodeJS.WriteStream =>
  new Proxy(stdout, {
    get(target, key) {
      const value: unknown = key === "rows" ? Number.POSITIVE_INFINITY : Reflect.get(target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
