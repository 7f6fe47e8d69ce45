import type { ToolSpec } from "../model/types.ts";

/** One definition of one server: what the user gives consent to. */
export interface McpConsent {
  server: string;
  definitionHash: string;
}

export const sameDefinition = (a: McpConsent, b: McpConsent): boolean =>
  a.server === b.server && a.definitionHash === b.definitionHash;

/** What a tool's alias stands for. */
export interface McpTarget extends McpConsent {
  tool: string;
}

/** `name` is the alias that the model sees, and `tool` the server's own name. */
export interface McpTool extends ToolSpec {
  tool: string;
}

export interface McpToolset extends McpConsent {
  tools: McpTool[];
}

/** A question that `${input:id}` stands for. */
export interface McpInput {
  id: string;
  description: string;
  password: boolean;
}

export interface McpStatus {
  name: string;
  transport: string;
  source: string;
  summary: string;
  definitionHash: string;
  /** `BLOCKED` cannot start as it is defined, or lacks an input. */
  state: "UNTRUSTED" | "STARTING" | "READY" | "FAILED" | "BLOCKED";
  error?: string;
  /** Absent when they are not known. A server that will be restarted keeps its own. */
  tools?: McpTool[];
  /** The tools that were left out, each with the reason. */
  dropped: string[];
  inputs: McpInput[];
}

export interface McpSync {
  workspaceRoot: string;
  /** These run; any other server of the workspace is ended. */
  consents: McpConsent[];
  /** Give a server that has only just been started a moment to become ready. */
  patient?: boolean;
  /** Start this one afresh, with these answers, and wait until it is ready or has failed. */
  restart?: McpConsent & { inputs: Record<string, string> };
  /** The fingerprint of an earlier reply. If it still holds, the reply is `null`. */
  known?: string;
}

export interface McpReport {
  fingerprint: string;
  servers: McpStatus[];
}
