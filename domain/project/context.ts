/** `user` assets come from `~/.agents` on the outpost. Paths are relative to the workspace, or start with `~/`. */
interface Asset {
  name: string;
  path: string;
  scope: "project" | "user";
}

export interface Rule extends Asset {
  always: boolean;
  globs: string[];
  description?: string;
  /** Only for an always-on rule, and absent when it did not fit in `LIMITS.alwaysRulesBytes`. */
  content?: string;
}

export interface Skill extends Asset {
  description: string;
  argumentHint?: string;
  modelInvocable: boolean;
  userInvocable: boolean;
}

export interface SlashCommand extends Asset {
  description: string;
  argumentHint?: string;
}

/** What a subagent may do. It can only narrow what its parent may. */
export interface AgentRights {
  /** Anima's tool names, in which `*` matches anything; `null` for all. */
  tools: string[] | null;
  deniedTools: string[];
  maxSteps?: number;
}

export interface ProjectAgent extends Asset, AgentRights {
  description: string;
}

/** Nothing in it is expanded, and it has no header or environment value: those stay on the outpost. */
export interface McpServerInfo extends Asset {
  transport: string;
  /** The command line or URL as written, for the user who is asked to trust it. */
  summary: string;
  /** Of the whole definition. Consent is given to this. */
  definitionHash: string;
  /** Why it cannot start, such as an unset variable. */
  problem?: string;
}

export interface ProjectIdentity {
  /** From `.anima/project.json`, else from the git origin; `null` with neither, or when that file is broken. */
  stableKey: string | null;
  pinned: boolean;
  originKey: string | null;
  displayName?: string;
  /** What is wrong with `.anima/project.json`. */
  problem?: string;
}

/** What an outpost found in a workspace. It stays well under one append. */
export interface ProjectContext {
  /** Changes whenever anything else here does. */
  fingerprint: string;
  identity: ProjectIdentity;
  rules: Rule[];
  skills: Skill[];
  commands: SlashCommand[];
  agents: ProjectAgent[];
  mcpServers: McpServerInfo[];
  /** What could not be read, or was read with a doubt. */
  problems: { path: string; message: string }[];
}

export type AssetKind = "rule" | "skill" | "command" | "agent";

export interface AssetBody {
  path: string;
  /** Without its frontmatter. */
  content: string;
}
