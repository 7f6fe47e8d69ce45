import type { McpToolset } from "../mcp/types.ts";
import type { ProjectContext } from "../project/context.ts";
import { blobsOf } from "./blobs.ts";
import type { ConversationEventData, Delegation, RecordedEvent } from "./events.ts";

/** What the agent has been told beside the messages. It is too large for the state, which clients hold too. */
export class Knowledge {
  project: ProjectContext | undefined;
  briefing: ConversationEventData["Briefed"] | undefined;
  /** Set in a subagent's conversation. */
  delegation: Delegation | undefined;
  lastTurn: ConversationEventData["TurnEnded"] | undefined;
  /** The scoped rules that the model has in its history, each with the position where it arrived. */
  readonly attachedRules = new Map<string, number>();
  /** Subagents by the call that started them. */
  readonly subagents = new Map<string, { conversationId: string; finished: boolean }>();
  /** By server. */
  readonly mcpToolsets = new Map<string, McpToolset>();
  readonly mcpTopics = new Set<string>();
  readonly loadedToolsets = new Set<string>();
  /** The hashes of the blobs that the stream refers to. */
  readonly blobs = new Set<string>();
  /** Compacted ones too, since a rewind can bring them back. */
  #arrivals: { id: string; pos: number }[] = [];
  #compactions: { pos: number; keepFromPos: number }[] = [];

  apply(event: RecordedEvent): void {
    for (const blob of blobsOf(event)) this.blobs.add(blob);
    switch (event.type) {
      case "Delegated":
        this.delegation = event.data;
        break;
      case "ProjectContextSynced":
        this.project = event.data;
        break;
      case "TurnEnded":
        this.lastTurn = event.data;
        break;
      case "McpToolsRegistered":
        this.mcpToolsets.set(event.data.server, event.data);
        break;
      case "McpToolsRemoved":
        this.mcpToolsets.delete(event.data.server);
        break;
      case "McpTopicsRaised":
        for (const key of event.data.keys) this.mcpTopics.add(key);
        break;
      case "ToolsetLoaded":
        this.loadedToolsets.add(event.data.name);
        break;
      case "Briefed":
        this.briefing = event.data;
        break;
      case "RuleAttached":
        this.#arrivals.push({ id: event.data.id, pos: event.pos });
        this.attachedRules.set(event.data.id, event.pos);
        break;
      case "Compacted":
        this.#compactions.push({ pos: event.pos, keepFromPos: event.data.keepFromPos ?? event.pos });
        this.#recountRules();
        break;
      case "Rewound":
        this.#arrivals = this.#arrivals.filter(({ pos }) => pos < event.data.toPos);
        this.#compactions = this.#compactions.filter(({ pos }) => pos < event.data.toPos);
        this.#recountRules();
        break;
      case "SubagentStarted":
      case "SubagentFinished":
        this.subagents.set(event.data.callId, {
          conversationId: event.data.conversationId,
          finished: event.type === "SubagentFinished",
        });
        break;
      case "ConversationForked":
        // The original's subagents stay its own.
        this.subagents.clear();
        this.delegation = undefined;
        break;
      default:
    }
  }

  #recountRules(): void {
    const from = this.#compactions.at(-1)?.keepFromPos ?? 0;
    this.attachedRules.clear();
    for (const { id, pos } of this.#arrivals) if (pos >= from) this.attachedRules.set(id, pos);
  }
}
