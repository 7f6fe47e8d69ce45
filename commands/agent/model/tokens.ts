import type { HistoryMessage, ModelRequest } from "../../../domain/model/types.ts";
import { remembered } from "./history.ts";

export const BYTES_PER_TOKEN = 4;
export const sum = <T>(items: readonly T[], size: (item: T) => number) =>
  items.reduce((total, item) => total + size(item), 0);

export const tokensIn = (text: string) => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

/** Leaves out images and reasoning, which may or may not count: the estimate errs low. */
const measure = remembered((message: HistoryMessage, _: null): number => {
  if (message.role === "user") return tokensIn(message.text);
  if (message.role === "tool") return sum(message.results, ({ output }) => tokensIn(output));
  return sum(message.parts, (part) => {
    if (part.type === "call") return tokensIn(part.name + JSON.stringify(part.args));
    return part.type === "text" ? tokensIn(part.text) : 0;
  });
});

export const messageTokens = (message: HistoryMessage): number => measure(message, null);

const measureHead = remembered((tools: ModelRequest["tools"], system: string) =>
  tokensIn(system + JSON.stringify(tools)),
);

export const promptTokens = ({ system, tools, messages }: Pick<ModelRequest, "system" | "tools" | "messages">) =>
  measureHead(tools, system) + sum(messages, messageTokens);
