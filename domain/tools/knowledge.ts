import { z } from "zod";
import { defineTool } from "./contract.ts";

export const projectContext = defineTool({
  name: "project_context",
  description: "List the project's rules, skills, agents and MCP servers.",
  place: "outpost",
  effect: "read",
  input: z.strictObject({}),
});

export const skillLoad = defineTool({
  name: "skill_load",
  description:
    "Load a skill's instructions, or a rule's. Without `name`, list the skills; the project may have its own for the task.",
  place: "habitat",
  effect: "read",
  input: z.strictObject({ name: z.string().optional() }),
});

export const subagentRun = defineTool({
  name: "subagent_run",
  description:
    "Give a self-contained `goal` to a subagent with a fresh context, and get its report. Up to four calls in one step run at once. Without `agent`, list the agents, the project's included.",
  place: "habitat",
  effect: "session",
  input: z.strictObject({ agent: z.string().optional(), goal: z.string().optional() }),
});
