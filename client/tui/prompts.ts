import type { ApprovalDecision } from "../../domain/conversation/events.ts";
import type { OpenCall } from "../../domain/conversation/state.ts";
import { RETRY_TURN } from "../api/composing.ts";
import { apiEnum, RESOLVE_APPROVAL } from "../api/operations.ts";
import { ANSWER_QUESTION } from "../api/thread-operations.ts";
import type { Session } from "./session.ts";

export interface Choice {
  label: string;
  /** It needs a text first, and this asks for it. */
  asks?: string;
  run(text: string): Promise<unknown>;
}

/** Something that the conversation wants decided. */
export interface Prompt {
  id: string;
  title: string;
  choices: Choice[];
  /** The call that waits for this. */
  call?: OpenCall;
  answer?(text: string): Promise<unknown>;
}

function callPrompt({ habitat }: Session, conversationId: string, call: OpenCall): Prompt {
  const { callId, approval, question } = call;
  const id = JSON.stringify([callId, approval, question]);
  if (!approval) {
    const answer = (answer: string) => habitat.request(ANSWER_QUESTION, { conversationId, callId, answer });
    const options = [...new Set(question?.options)].map((label) => ({ label, run: () => answer(label) }));
    const choices = [...options, { label: "Type an answer", asks: "Your answer", run: answer }];
    return { id, call, title: "Your answer?", choices, answer };
  }
  const decide = (decision: ApprovalDecision) => (feedback: string) =>
    habitat.request(RESOLVE_APPROVAL, {
      conversationId,
      callId,
      decision: apiEnum(decision),
      feedback: feedback || undefined,
    });
  const choices = [
    { label: "Allow once", run: decide("once") },
    ...(approval.grants.length > 0 ? [{ label: "Always allow", run: decide("always") }] : []),
    { label: "Deny", run: decide("deny") },
    { label: "Deny, and say what to do instead", asks: "What to do instead", run: decide("deny") },
  ];
  return { id, call, title: "Allow this?", choices };
}

/** `reconnect` comes before all but a waiting call, which can be answered without the outpost. */
export function promptOf(session: Session, reconnect: Prompt | undefined): Prompt | undefined {
  const { state, items } = session.snapshot;
  const conversationId = session.live?.id;
  if (!conversationId) return reconnect;
  const call = state.turn?.calls.find(({ approval, question }) => approval || question);
  if (call) return callPrompt(session, conversationId, call);
  if (reconnect) return reconnect;
  const last = state.turn || session.outbox.length > 0 ? undefined : items.at(-1);
  if (last?.role === "notice" && last.level === "error") {
    const run = () => session.habitat.request(RETRY_TURN, { conversationId });
    return { id: `retry ${last.pos}`, title: "The turn did not finish.", choices: [{ label: "Retry", run }] };
  }
  if (state.mode !== "plan" || last?.role !== "assistant" || last.rev < session.modeSetAt) return undefined;
  const choices = (["ask", "auto"] as const).map((mode) => ({
    label: `Carry out the plan in ${mode} mode`,
    run: () => session.configure({ mode }).then(() => session.send("Carry out the plan.")),
  }));
  return { id: `plan ${last.pos}`, title: "Reply to change the plan, or go on.", choices };
}
