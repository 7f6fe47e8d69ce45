import type { ToolSpec } from "../../domain/model/types.ts";
import type { AgentRights } from "../../domain/project/context.ts";
import { BUILT_IN_TOOLS } from "../../domain/tools/catalogue.ts";
import { type ToolContract, toolSpec } from "../../domain/tools/contract.ts";
import { NOTE_TOOLS } from "../../domain/tools/notes.ts";
import type { Conversation } from "../conversation.ts";
import { optionalTools } from "../toolsets/table.ts";

/** The Habitat has no file or shell tool of its own to fall back on. */
const WITHOUT_WORKSPACE = new Set(["todo_write", "ask_user", "toolset_load"]);
/** A subagent reports to its parent, and starts no others. */
const NEVER_DELEGATED = ["subagent_run", "ask_user"];

function matches(pattern: string, name: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined || !name.startsWith(first)) return pattern === name;
  let at = first.length;
  for (const piece of rest) {
    at = name.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return name.slice(at).endsWith(last);
}

function mayUse({ tools, deniedTools }: AgentRights, name: string): boolean {
  const named = (pattern: string) => matches(pattern, name);
  return (tools?.some(named) ?? true) && ![...deniedTools, ...NEVER_DELEGATED].some(named);
}

export function offeredTools(conversation: Conversation): ToolContract[] {
  const { state } = conversation;
  const { delegation } = conversation.knowledge;
  return [...BUILT_IN_TOOLS, ...optionalTools(conversation)].filter(
    ({ name }) =>
      (state.workspace || WITHOUT_WORKSPACE.has(name)) &&
      (state.world || !NOTE_TOOLS.has(name)) &&
      (!delegation || mayUse(delegation, name)),
  );
}

const specs = new WeakMap<ToolContract, ToolSpec>();

export function specOf(contract: ToolContract): ToolSpec {
  const spec = specs.get(contract) ?? toolSpec(contract);
  specs.set(contract, spec);
  return spec;
}
