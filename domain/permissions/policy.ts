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

export type Judgement =
  /** `by` names what allowed the call, for the audit trail. */
  | { verdict: "allow"; by: string }
  /** `grants` is what an "always" answer adds. When it is empty, only "once" can be offered. */
  | { verdict: "ask"; reason: string; grants: Grant[] }
  | { verdict: "deny"; reason: string };

export function judge({ tool, mode }: PermissionRequest): Judgement {
  if (tool.effect === "read" || tool.effect === "session") return { verdict: "allow", by: "read-only" };
  if (mode === "auto") return { verdict: "allow", by: "mode:auto" };
  if (mode === "plan") return { verdict: "deny", reason: "Plan mode is read-only." };
  if (tool.effect === "edit") return { verdict: "allow", by: "edit" };
  return { verdict: "ask", reason: `${tool.name} needs approval.`, grants: [] };
}
