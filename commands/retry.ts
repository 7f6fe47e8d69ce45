import { DELEGATED, NOT_FOUND, TURN_RUNNING } from "../domain/conversation/decide.ts";
import type { RecordedEvent } from "../domain/conversation/events.ts";
import { exists } from "../domain/conversation/state.ts";
import { AnimaError } from "../domain/errors.ts";
import { readStream } from "../events/log.ts";
import { startingTurn } from "./across-nodes.ts";
import type { Conversation } from "./conversation.ts";
import { newId } from "./ids.ts";
import type { Services } from "./services.ts";
import { rewind } from "./undo/undo.ts";

/** Whether the last turn that worked on the message at `pos` completed. */
async function wasAnswered({ log }: Services, conversation: Conversation, pos: number): Promise<boolean> {
  await conversation.durable();
  let outcomes: { pos: number; completed: boolean }[] = [];
  let compacting = false;
  for await (const events of readStream(log, conversation.stream, { afterPos: pos })) {
    for (const event of events as RecordedEvent[]) {
      if (event.type === "TurnStarted") compacting = event.data.onlyToCompact ?? false;
      else if (event.type === "Rewound") outcomes = outcomes.filter((ended) => ended.pos < event.data.toPos);
      else if (event.type === "TurnEnded" && !compacting) {
        outcomes.push({ pos: event.pos, completed: event.data.outcome === "completed" });
      }
    }
  }
  return outcomes.at(-1)?.completed ?? false;
}

/** Goes on with a turn that failed or was stopped. After a completed one, the last message is answered afresh. */
export const retryTurn = (services: Services, actor: string, id: string): Promise<void> =>
  startingTurn(services, id, async (conversation) => {
    const { history, state } = conversation;
    if (!exists(state)) conversation.decide(actor, NOT_FOUND);
    if (state.parent) conversation.decide(actor, DELEGATED);
    if (state.turn) conversation.decide(actor, TURN_RUNNING);
    const last = history.lastUserMessage;
    if (!last) throw new AnimaError("CONFLICT", "There is no message to retry.");
    const { pos, text, images } = last;
    const turnId = newId();
    if (await wasAnswered(services, conversation, pos)) {
      await rewind(services, actor, id, { pos, conversation: true, files: false });
      const message = { requestId: newId(), text, ...(images && { images }) };
      conversation.execute(actor, { type: "SendMessage", message, turnId });
    } else {
      const afterAnswer = history.messages.at(-1)?.role === "assistant";
      conversation.execute(actor, { type: "ResumeTurn", turnId, afterAnswer });
    }
    services.turns.wake(id);
  });
