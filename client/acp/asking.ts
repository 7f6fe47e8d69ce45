import type { AgentContext, PermissionOption, SessionUpdate } from "@agentclientprotocol/sdk";
import type { Approval } from "../../domain/conversation/events.ts";
import type { ConversationState, OpenCall } from "../../domain/conversation/state.ts";
import { hasCode, messageOf } from "../../domain/errors.ts";
import { callSubject } from "../../domain/transcript/plain-text.ts";
import type { HabitatConnection } from "../api/connection.ts";
import { MESSAGES, type Page, RESOLVE_APPROVAL } from "../api/operations.ts";
import { ANSWER_QUESTION } from "../api/thread-operations.ts";
import { aside } from "./mirror.ts";
import { describeTool, proposedDiff, verbatim } from "./tool-calls.ts";

export interface Editor {
  context: AgentContext;
  hasForms: boolean;
}

interface Host {
  editor: Editor;
  habitat: HabitatConnection;
  sessionId: string;
  root: string;
  send(update: SessionUpdate): void;
  /** Resolves once the editor has been sent every update so far. */
  flushed(): Promise<unknown>;
  changed(): void;
}

const keyOf = ({ callId, approval, question }: OpenCall) =>
  JSON.stringify([callId, approval?.reason, approval?.subject, approval?.via?.callId, question?.question]);

const waitingIn = ({ turn }: ConversationState) =>
  new Map(turn?.calls.filter((call) => call.approval || call.question).map((call) => [keyOf(call), call]));

/** Puts approvals and questions to the editor, and withdraws those that are settled elsewhere. */
export class Asking {
  readonly #asked = new Map<string, { withdraw: AbortController; inThread?: true }>();

  constructor(private readonly host: Host) {}

  /** A question stands in the thread, and the user's next message answers it. */
  get awaitsMessage(): boolean {
    return [...this.#asked.values()].some(({ inThread }) => inThread);
  }

  sync(state: ConversationState): void {
    const waiting = waitingIn(state);
    for (const [key, { withdraw }] of this.#asked) {
      if (waiting.has(key)) continue;
      withdraw.abort();
      this.#asked.delete(key);
    }
    for (const [key, call] of waiting) {
      if (this.#asked.has(key)) continue;
      const withdraw = new AbortController();
      this.#asked.set(key, { withdraw });
      this.#ask(call, withdraw.signal).catch((error) => {
        if (withdraw.signal.aborted || hasCode(error, "CONFLICT")) return;
        this.host.send(aside(`${messageOf(error)} The call still waits: stop the turn, or answer in another client.`));
      });
    }
  }

  async #ask(call: OpenCall, signal: AbortSignal): Promise<void> {
    await this.host.flushed();
    if (signal.aborted) return;
    if (call.approval) await this.#permission(call, call.approval, signal);
    else if (call.question) await this.#question(call, call.question, signal);
  }

  async #permission(call: OpenCall, { reason, grants, via }: Approval, signal: AbortSignal): Promise<void> {
    const { editor, sessionId, root } = this.host;
    const { name, args } = via ?? call;
    const described = describeTool(root, call.callId, name, args);
    const always = `Always allow ${grants.map(({ pattern }) => pattern).join(", ")}`;
    const options: PermissionOption[] = [
      { optionId: "ONCE", kind: "allow_once", name: "Allow once" },
      ...(grants.length > 0 ? [{ optionId: "ALWAYS", kind: "allow_always", name: always } as const] : []),
      { optionId: "DENY", kind: "reject_once", name: "Reject" },
    ];
    // A title is cut to one line, and the whole command is what is approved.
    const content = [verbatim(`${callSubject(args)}\n\n${reason}`.trim()), ...proposedDiff(root, name, args)];
    const toolCall = { ...described, title: (via ? "Subagent: " : "") + described.title, content };
    const { outcome } = await editor.context.request(
      "session/request_permission",
      { sessionId, toolCall, options },
      { cancellationSignal: signal },
    );
    if (outcome.outcome !== "selected") return;
    if (!options.some(({ optionId }) => optionId === outcome.optionId)) {
      throw new Error("The editor chose an option that was not offered.");
    }
    await this.#settle(call, RESOLVE_APPROVAL, { decision: outcome.optionId }, signal);
  }

  async #question(call: OpenCall, asked: NonNullable<OpenCall["question"]>, signal: AbortSignal): Promise<void> {
    const { question, options } = asked;
    const message = `${question}\n\n${options.map((option) => `- ${option}`).join("\n")}`.trim();
    const answer = this.host.editor.hasForms && (await this.#form(call, message, signal).catch(() => undefined));
    if (answer) return this.#settle(call, ANSWER_QUESTION, { answer }, signal);
    const entry = this.#asked.get(keyOf(call));
    if (!entry || signal.aborted) return;
    entry.inThread = true;
    this.host.send(aside(message));
    this.host.changed();
  }

  async #form({ callId }: OpenCall, message: string, signal: AbortSignal): Promise<string | undefined> {
    const { editor, sessionId } = this.host;
    const response = await editor.context.request(
      "elicitation/create",
      {
        mode: "form",
        sessionId,
        toolCallId: callId,
        message,
        requestedSchema: {
          type: "object",
          properties: { answer: { type: "string", title: "Your answer" } },
          required: ["answer"],
        },
      },
      { cancellationSignal: signal },
    );
    const { answer } = (response.action === "accept" && response.content ? response.content : {}) as {
      answer?: unknown;
    };
    return typeof answer === "string" ? answer.trim() : undefined;
  }

  /** Waits for a Habitat that is away. By then the call may be asking something else, which this must not answer. */
  async #settle(call: OpenCall, mutation: string, reply: object, signal: AbortSignal): Promise<void> {
    const conversationId = this.host.sessionId;
    await this.host.habitat.persist(async (socket) => {
      const { messages } = await socket.request<{ messages: Page }>(MESSAGES, { conversationId, limit: 1 });
      if (!waitingIn(messages.conversation.state).has(keyOf(call))) return;
      await socket.request(mutation, { conversationId, callId: call.callId, ...reply });
    }, signal);
  }
}
