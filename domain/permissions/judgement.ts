import type { Mode } from "../conversation/events.ts";
import type { Grant } from "../outpost/events.ts";
import type { ToolContract } from "../tools/contract.ts";
import type { PermissionRules } from "./rules.ts";

export interface PermissionRequest {
  tool: Pick<ToolContract, "name" | "effect">;
  input: unknown;
  mode: Mode;
  grants: readonly Grant[];
  rules: PermissionRules;
}

/** What decides, with the mode, whether a command may run. */
export type CommandPermits = Pick<PermissionRequest, "grants" | "rules">;

export type Judgement =
  /** `by` names what allowed the call, for the audit trail. */
  | { verdict: "allow"; by: string }
  /** `grants` is what an "always" answer adds. When it is empty, nothing can be remembered. */
  | { verdict: "ask"; reason: string; grants: Grant[] }
  | { verdict: "deny"; reason: string };

export const allow = (by: string): Judgement => ({ verdict: "allow", by });
export const ask = (reason: string, grants: Grant[] = []): Judgement => ({ verdict: "ask", reason, grants });
export const deny = (reason: string): Judgement => ({ verdict: "deny", reason });

export const denyInPlan = (what: string): Judgement =>
  deny(`Plan mode is read-only: ${what}. Explore with the file tools, then present a plan; the user can switch mode.`);

export const isGranted = ({ tool, grants }: PermissionRequest, pattern: string): boolean =>
  grants.some((grant) => grant.tool === tool.name && grant.pattern === pattern);
