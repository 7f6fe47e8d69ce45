import type { AgentRights } from "../../domain/project/context.ts";
import explorer from "./coding-explorer.md";
import worker from "./coding-worker.md";
import init from "./init.md";
import review from "./review.md";

/** An asset of the Commons, the World that belongs to no project. */
export interface CommonsEntry {
  name: string;
  description: string;
  /** It shows in the conversations whose platform is among these. */
  tags: string[];
  content: string;
}

export const COMMONS_SKILLS: CommonsEntry[] = [
  { name: "init", description: "Write or refresh the project's AGENTS.md", tags: ["coding"], content: init },
  { name: "review", description: "Review the uncommitted changes, or those named", tags: ["coding"], content: review },
];

export const COMMONS_AGENTS: (CommonsEntry & AgentRights)[] = [
  {
    name: "coding-explorer",
    description: "Read-only. Answers a broad question about the code without filling your context",
    tags: ["coding"],
    content: explorer,
    tools: ["file_list", "file_read", "file_search", "agents_md_read", "project_context"],
    deniedTools: [],
  },
  {
    name: "coding-worker",
    description: "Carries out one well-specified change, with your tools",
    tags: ["coding"],
    content: worker,
    tools: null,
    deniedTools: [],
  },
];

export const tagged = <Entry extends CommonsEntry>(entries: readonly Entry[], platform: string): Entry[] =>
  entries.filter(({ tags }) => tags.includes(platform));
