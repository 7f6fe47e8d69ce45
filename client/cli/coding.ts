import { text } from "node:stream/consumers";
import { AnimaError } from "../../domain/errors.ts";
import { BARE } from "./bare-flags.ts";
import { withClient } from "./connect.ts";
import { runOneTurn } from "./one-turn.ts";
import { type ConversationFlags, openConversation } from "./open-conversation.ts";
import { pipedInput } from "./piped-input.ts";

async function readPrompt(given: string): Promise<string> {
  if (given === "-") return text(process.stdin);
  return [given === BARE ? "" : given, await pipedInput()].filter((part) => part.trim()).join("\n\n");
}

async function interactive(flags: ConversationFlags): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new AnimaError("BAD_INPUT", 'This is not a terminal. Give the task with --prompt "TEXT".');
  const pick = flags.resume === BARE;
  const { runTui } = await import("../tui/run.ts");
  await withClient((client) => runTui(client, pick ? { ...flags, resume: undefined } : flags, pick));
}

export async function coding(flags: ConversationFlags & { prompt?: string; json?: boolean }): Promise<void> {
  if (flags.prompt === undefined) return interactive(flags);
  if (flags.resume === BARE) throw new AnimaError("BAD_INPUT", "With --prompt, --resume needs a conversation's id.");
  const prompt = await readPrompt(flags.prompt);
  if (!prompt.trim()) throw new AnimaError("BAD_INPUT", "The prompt is empty.");
  process.exitCode = await withClient(async (client) =>
    runOneTurn(client.habitat, await openConversation(client, flags), prompt, flags.json ?? false),
  );
}
