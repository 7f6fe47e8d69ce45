import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { LiveOutput } from "./live-output.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function printed(text) {
  const ready = vi.fn();
  const output = new LiveOutput(ready);
  output.push(text);
  return { output, ready };
}

it("leaves a quick command's output to its result", () => {
  const { output, ready } = printed("done\n");
  output.end("done\n[exit code 0]");
  vi.runAllTimers();
  expect(output.next()).toBeUndefined();
  expect(ready).not.toHaveBeenCalled();
});

it("sends a quick command's output when the result has only part of it", () => {
  const { output } = printed("head\nmiddle\ntail\n");
  output.end("head\n[Cut here]\ntail\n");
  expect(output.next()).toEqual({ offset: 0, text: "head\nmiddle\ntail\n" });
});

it("sends all the output of a command that goes on", () => {
  const { output, ready } = printed("one\n");
  vi.advanceTimersToNextTimer();
  expect(ready).toHaveBeenCalledOnce();
  output.acknowledge(output.next());
  output.push("two\n");
  output.end("one\ntwo\n[exit code 0]");
  expect(output.next()).toEqual({ offset: 4, text: "two\n" });
});
