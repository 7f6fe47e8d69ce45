import { operation } from "./connection.ts";
import type { In } from "./operations.ts";

export const MODEL_REQUEST = operation<
  { modelRequest: Record<string, unknown>; modelRequestIsExact: boolean },
  In & { pos: number }
>(
  `query ($conversationId: ID!, $pos: Int!) {
    modelRequest(conversationId: $conversationId, pos: $pos)
    modelRequestIsExact(conversationId: $conversationId, pos: $pos)
  }`,
);

export interface AuditEntry {
  conversation: { id: string; title: string | null };
  pos: number;
  at: string;
  kind: "COMMAND" | "FILE" | "FETCH" | "READ" | "TOOL";
  tool: string;
  subject: string;
  outcome: "PENDING" | "RUNNING" | "SUCCEEDED" | "FAILED" | "INTERRUPTED" | "DENIED" | "NOT_RUN";
  exitCode: number | null;
  reason: string | null;
  allowedBy: string | null;
  deniedBy: string | null;
  files: {
    path: string;
    change: "CREATED" | "MODIFIED" | "DELETED" | "MOVED" | "REVERTED" | "RESTORED";
    to: string | null;
  }[];
  hostname: string | null;
  workspaceRoot: string | null;
}

export const AUDIT_FILTERS = ["from", "to", "worldId", "outpostInstanceId", "conversationId", "kind"] as const;
export type AuditFilter = Partial<Record<(typeof AUDIT_FILTERS)[number], string>>;

export const AUDIT = operation<
  { audit: { entries: AuditEntry[]; next: string | null } },
  AuditFilter & { before?: string; limit: number }
>(
  `query ($from: String, $to: String, $worldId: ID, $outpostInstanceId: ID, $conversationId: ID, $kind: AuditKind,
    $before: String, $limit: Int) {
    audit(from: $from, to: $to, worldId: $worldId, outpostInstanceId: $outpostInstanceId,
      conversationId: $conversationId, kind: $kind, before: $before, limit: $limit) {
      next
      entries {
        conversation { id title } pos at kind tool subject outcome exitCode reason allowedBy deniedBy
        files { path change to } hostname workspaceRoot
      }
    }
  }`,
);

interface AuditedConversation {
  id: string;
  title: string | null;
  projectWorld: { id: string; title: string } | null;
}

export const AUDIT_CHOICES = operation<Record<"current" | "archived", AuditedConversation[]>>(
  `{
    current: conversations { id title projectWorld { id title } }
    archived: conversations(archived: true) { id title projectWorld { id title } }
  }`,
);
