import type { ConversationEvent, PartLayout } from "../../domain/conversation/events.ts";
import { LIMITS } from "../../domain/limits.ts";
import { clip } from "../../domain/text.ts";
import { newCallId } from "../ids.ts";
import type { ModelAnswer } from "./model/port.ts";

const MAX_CALLS = 200;

/** Arguments that are cut off or malformed are never completed by guessing: the call fails, and the model is told. */
function parseArguments(input: string, cutOff: boolean): { args: unknown } | { problem: string } {
  try {
    const args: unknown = JSON.parse(input.trim() || "{}");
    if (!cutOff && args && typeof args === "object" && !Array.isArray(args)) return { args };
  } catch {
    // Reported below, like any other value that is not an object.
  }
  const cause = cutOff
    ? "were cut off at the output limit. Do it in smaller pieces"
    : "are not one valid JSON object. Send the call again";
  return { problem: `Not run: the arguments ${cause}. They began: ${clip(input, 200)}` };
}

function warningFor({ finish, parts, warning }: ModelAnswer): string | undefined {
  if (warning || parts.some((part) => part.type === "call")) return warning;
  if (finish === "length") return "The answer was cut off at the model's output limit.";
  if (finish === "filtered") return "The provider's content filter stopped the answer.";
  return parts.some((part) => part.type === "text" && part.text.trim()) ? undefined : "The model gave an empty answer.";
}

/** The events that close a request, given that its text has been recorded as it streamed. */
export function answerEvents(answer: ModelAnswer): ConversationEvent[] {
  const { finish, usage } = answer;
  const parts: PartLayout[] = [];
  const requested: ConversationEvent[] = [];
  const refused: ConversationEvent[] = [];
  let room: number = LIMITS.toolArgumentBytes;
  for (const part of answer.parts) {
    const meta = part.meta && { meta: part.meta };
    if (part.type !== "call") {
      parts.push({ type: part.type, length: part.text.length, ...meta });
      continue;
    }
    if (requested.length === MAX_CALLS) continue;
    const bytes = Buffer.byteLength(part.input);
    const parsed =
      bytes > room
        ? {
            problem: `Not run: one step's arguments may total ${LIMITS.toolArgumentBytes / 1024} KiB. Use smaller pieces.`,
          }
        : parseArguments(part.input, finish === "length" && part === answer.parts.at(-1));
    const callId = newCallId();
    // Providers refuse a whole request over one tool name that they would not have accepted from us.
    const name = clip(part.name, 64).replace(/[^\w-]/g, "_") || "unnamed";
    parts.push({ type: "call", ...meta });
    requested.push({ type: "ToolCallRequested", data: { callId, name, args: "args" in parsed ? parsed.args : {} } });
    if ("args" in parsed) room -= bytes;
    else refused.push({ type: "ToolCallCompleted", data: { callId, ok: false, output: parsed.problem } });
  }
  const warning = warningFor(answer);
  return [
    { type: "ModelResponded", data: { finish, usage, parts } },
    ...requested,
    ...refused,
    ...(warning ? [{ type: "NoticeAdded", data: { audience: "user", text: warning } } as const] : []),
  ];
}
