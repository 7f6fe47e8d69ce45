import { expect, it } from "vitest";
import { foldEvents } from "../../domain/transcript/fold.ts";
import { noticeInChinese } from "./notice-text.ts";

const many = [..."0123456789"];

it.each([
  ["TurnEnded", { outcome: "cancelled" }],
  ["TurnEnded", { outcome: "failed" }],
  ["Compacted", { summary: "…" }],
  ["ConversationForked", { from: "17", pos: 4 }],
  ["EditsReverted", { paths: ["1"] }],
  ["EditsReverted", { paths: many }],
  ["EditsRestored", { paths: ["1"] }],
  ["EditsRestored", { paths: many }],
  ["RuleAttached", { path: "1", content: "…" }],
  ["LateResultReceived", { output: "1" }],
  ["ModelAbandoned", { reason: "500.", retryInMs: 0 }],
  ["ModelAbandoned", { reason: "500.", retryInMs: 2000 }],
])("leaves no English, and loses no detail, in the notice for %s %j", (type, data) => {
  const [{ text }] = foldEvents([{ pos: 1, at: "", type, data }]);
  expect(noticeInChinese(text)).not.toMatch(/[a-z]/i);
  expect(noticeInChinese(text).match(/\d+/g)).toEqual(text.match(/\d+/g));
});
