import { AGENT } from "../../domain/event.ts";
import type { ToolContract, ToolInput } from "../../domain/tools/contract.ts";
import { skillLoad, subagentRun } from "../../domain/tools/knowledge.ts";
import { projectMcpStatus, toolsetLoad } from "../../domain/tools/mcp.ts";
import { noteCreate, noteSearch } from "../../domain/tools/notes.ts";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import { askUser, todoWrite } from "../../domain/tools/session.ts";
import type { Conversation } from "../conversation.ts";
import { loadSkill } from "../project/skills.ts";
import type { Services } from "../services.ts";
import { loadToolsets } from "../toolsets/load.ts";
import { mcpStatus } from "../toolsets/mcp-tools.ts";
import { createNote, searchNotes } from "../worlds/note-tools.ts";
import { runSubagent } from "./subagents/run.ts";

export interface CallContext {
  services: Services;
  conversation: Conversation;
  callId: string;
  signal: AbortSignal;
}

/** Without a result, the call has been left waiting for the user. After a crash it runs again, so it must be safe to. */
type HabitatTool<Input> = (
  input: Input,
  context: CallContext,
) => ToolResult | undefined | Promise<ToolResult | undefined>;

const tool = <Contract extends ToolContract>(contract: Contract, run: HabitatTool<ToolInput<Contract>>) =>
  [contract.name, run as HabitatTool<unknown>] as const;

export const HABITAT_TOOLS: ReadonlyMap<string, HabitatTool<unknown>> = new Map([
  tool(skillLoad, loadSkill),
  tool(subagentRun, runSubagent),
  tool(noteCreate, createNote),
  tool(noteSearch, searchNotes),
  tool(projectMcpStatus, mcpStatus),
  tool(toolsetLoad, loadToolsets),
  tool(todoWrite, ({ items }, { conversation }) => {
    conversation.record(AGENT, { type: "TodosWritten", data: { items } });
    const done = items.filter(({ status }) => status === "completed").length;
    return { ok: true, output: `Plan shown: ${done} of ${items.length} done.` };
  }),
  tool(askUser, ({ question, options = [] }, { conversation, callId }) => {
    if (conversation.state.turn?.unattended) {
      return failure("There is nobody to ask. Choose the safest reasonable option, and say what you assumed.");
    }
    conversation.record(AGENT, { type: "QuestionAsked", data: { callId, question, options } });
    return undefined;
  }),
]);
