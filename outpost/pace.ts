import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 8;

/** For a long loop to await: it lets the outpost's other work run every few milliseconds, and costs a short loop nothing. */
export function pacer(): () => Promise<void> | undefined {
  let since = performance.now();
  return () => {
    if (performance.now() - since < SLICE_MS) return undefined;
    return nextTurn().then(() => {
      since = performance.now();
    });
  };
}
