import { text } from "node:stream/consumers";
import { AnimaError } from "../../domain/errors.ts";
import { withClient } from "./connect.ts";
import { runOneTurn } from "./one-turn.ts";
import { type ConversationFlags, openConversation } from "./open-conversation.ts";

export async function coding(flags: ConversationFlags & { prompt?: string; json?: boolean }): Promise<void> {
  if (flags.prompt === undefined) throw new AnimaError("BAD_INPUT", 'Give the task with --prompt "TEXT".');
  const prompt = flags.prompt === "-" ? await text(process.stdin) : flags.prompt;
  if (!prompt.trim()) throw new AnimaError("BAD_INPUT", "The prompt is empty.");
  process.exitCode = await withClient(async (client) =>
    runOneTurn(client.habitat, await openConversation(client, flags), prompt, flags.json ?? false),
  );
}
