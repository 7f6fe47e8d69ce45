import type { Mode } from "../domain/conversation/events.ts";
import type { Grant } from "../domain/outpost/events.ts";
import type { CommandPermits } from "../domain/permissions/judgement.ts";
import type { ToolContract, ToolInput } from "../domain/tools/contract.ts";
import type { ToolResult } from "../domain/tools/result.ts";

export interface ToolContext {
  /** The workspace's real, absolute path; it has been checked to exist. */
  root: string;
  /** Anima's own config and data, which no file tool may reach. */
  home: string;
  mode: Mode;
  /** The `needsApproval.subject`s that the user has allowed for this call. */
  approved: readonly string[];
  /** Without them, no language server runs. */
  permits?: CommandPermits;
  /** Absent when a person is browsing, through `outpostExec`: then fill in the result's `data`. */
  conversationId?: string;
  signal: AbortSignal;
  /** Live output, in pieces of any size and number: the caller coalesces and caps it. */
  onOutput(text: string): void;
}

/** Thrown by a tool to fail with a message for the model, which says what to try next. */
export class ToolError extends Error {}

/** Thrown before anything is done, to have the user asked. The call then comes again with `subject` approved. */
export class ApprovalNeeded extends Error {
  constructor(
    reason: string,
    readonly subject: string,
    /** What "always" would allow. */
    readonly grants?: Grant[],
  ) {
    super(reason);
  }
}

export type ToolRun<Contract extends ToolContract> = (
  input: ToolInput<Contract>,
  context: ToolContext,
) => Promise<ToolResult>;
