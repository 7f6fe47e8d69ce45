import { setMaxListeners } from "node:events";
import { endTurn } from "../../domain/conversation/decide-turn.ts";
import type { TurnOutcome } from "../../domain/conversation/events.ts";
import { PAUSE_AFTER_REPEATS, repeats, WARN_AFTER_REPEATS } from "../../domain/conversation/loops.ts";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import { AGENT } from "../../domain/event.ts";
import { clip } from "../../domain/text.ts";
import type { Conversation } from "../conversation.ts";
import { newId } from "../ids.ts";
import { refreshKnowledge } from "../project/sync.ts";
import type { Services } from "../services.ts";
import { runNextCalls } from "./calls.ts";
import { compact } from "./compaction.ts";
import { recallCalls } from "./delivery.ts";
import { ModelError } from "./model/port.ts";
import { takeStep } from "./step.ts";
import { stopSubagents } from "./subagents/finish.ts";

const LOOP_WARNING =
  "The same calls have given the same results several times. Change the approach, or stop and explain.";
const LOOP_PAUSE = "Paused: the model keeps repeating the same calls with the same results. Send a message to go on.";
const OUT_OF_STEPS = "It used all the steps that it is allowed.";
const RESTARTED = "The answer was cut off: the Habitat stopped, or could not store it.";

/**
 * Runs the open turn to its end. It holds no progress of its own: each pass does what the state calls for, so
 * starting a turn and resuming one after a crash are the same thing. On `stopping` it returns and leaves the turn open.
 */
export async function runTurn(services: Services, conversation: Conversation, stopping: AbortSignal): Promise<void> {
  const turnId = conversation.state.turn?.id;
  const ownTurn = () => (conversation.state.turn?.id === turnId ? conversation.state.turn : null);
  const end = (outcome: TurnOutcome, error?: string) =>
    conversation.record(AGENT, ...endTurn(conversation.state, { outcome, error, nextTurnId: newId() }));

  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const abort = () => controller.abort();
  stopping.addEventListener("abort", abort);
  const unwatch = conversation.onChange(() => (conversation.broken || ownTurn()?.cancelling) && abort());

  let refreshed = false;
  try {
    for (let turn = ownTurn(); turn && !stopping.aborted; turn = ownTurn()) {
      if (conversation.broken) throw conversation.broken;
      try {
        if (turn.cancelling) {
          await Promise.all([recallCalls(services, conversation), stopSubagents(services, conversation)]);
          end("cancelled");
        } else if (turn.requesting) {
          conversation.record(AGENT, { type: "ModelAbandoned", data: { reason: RESTARTED, retryInMs: 0 } });
        } else if (turn.calls.length > 0) await runNextCalls(services, conversation, signal);
        else if (turn.compaction) await compact(services, conversation, signal);
        else if (!turn.owesAnswer) end("completed");
        else if (isStuck(conversation)) end("failed", LOOP_PAUSE);
        else if (turn.steps >= (conversation.knowledge.delegation?.maxSteps ?? Infinity)) end("failed", OUT_OF_STEPS);
        else if (refreshed) await takeStep(services, conversation, signal);
        else {
          refreshed = true;
          await refreshKnowledge(services, conversation, signal);
        }
      } catch (error) {
        if (signal.aborted) continue;
        if (!(error instanceof ModelError || error instanceof AnimaError)) services.report(error, "running a turn");
        // Calls that run beside the one that failed must start nothing more.
        abort();
        await stopSubagents(services, conversation);
        end("failed", clip(messageOf(error), 4000));
      }
    }
  } finally {
    unwatch();
    stopping.removeEventListener("abort", abort);
    abort();
  }
}

function isStuck(conversation: Conversation): boolean {
  const { messages } = conversation.history;
  if (messages.at(-1)?.role !== "tool") return false;
  const count = repeats(messages);
  if (count === WARN_AFTER_REPEATS) {
    conversation.record(AGENT, { type: "NoticeAdded", data: { audience: "both", text: LOOP_WARNING } });
  }
  return count >= PAUSE_AFTER_REPEATS;
}
