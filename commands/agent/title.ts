import { oneLineTitle } from "../../domain/conversation/decide.ts";
import { exists } from "../../domain/conversation/state.ts";
import { AGENT } from "../../domain/event.ts";
import { clip } from "../../domain/text.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { askAside } from "./aside.ts";

const SYSTEM =
  "Write a title of at most six words for the coding conversation that starts with the user's message, in its language. Do not answer the message. Reply with the title alone.";

function tidy(answer: string): string {
  const line =
    answer
      .replace(/<think>.*?(<\/think>|$)/gs, "")
      .trim()
      .split("\n", 1)[0] ?? "";
  return oneLineTitle(line.replace(/^[\s#*"'`“「]*(title:)?[\s*"'`“「]*|[\s*"'`”」.。]+$/gi, ""));
}

/** If the model cannot give a title, the message's first words serve. */
export async function writeTitle(services: Services, conversation: Conversation, signal: AbortSignal): Promise<void> {
  const first = conversation.history.messages.find((message) => message.role === "user" && !message.notice);
  const text = (first?.role === "user" && clip(first.text.trim(), 2000)) || "Image";
  const answer = await askAside(services, conversation.state.model, SYSTEM, text, signal).catch(() => undefined);
  if (signal.aborted) return;
  const title = tidy(answer?.text ?? "") || oneLineTitle(clip(text, 60));
  await services.conversations.use(conversation.id, (latest) => {
    if (!exists(latest.state) || latest.state.title !== null) return;
    latest.record(AGENT, { type: "TitleSet", data: { title, ...(answer && { usage: answer.usage }) } });
  });
}
