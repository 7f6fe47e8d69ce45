import type { McpToolset } from "../mcp/types.ts";
import type { ProjectContext } from "../project/context.ts";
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

  apply(event: RecordedEvent): void {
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
        this.attachedRules.set(event.data.id, event.pos);
        break;
      case "Compacted":
        for (const [id, pos] of this.attachedRules) {
          if (pos < (event.data.keepFromPos ?? event.pos)) this.attachedRules.delete(id);
        }
        break;
      case "Rewound":
        for (const [id, pos] of this.attachedRules) if (pos >= event.data.toPos) this.attachedRules.delete(id);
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
        break;
      default:
    }
  }
}
