import type { RecordedEvent, StoredResult } from "../domain/conversation/events.ts";
import { SHELL_ENDINGS } from "../domain/outpost/shells.ts";
import { clip } from "../domain/text.ts";
import { findTool } from "../domain/tools/catalogue.ts";
import type { FileEdit } from "../domain/tools/result.ts";
import { terminalProcess, terminalRun } from "../domain/tools/terminal.ts";
import { webFetch } from "../domain/tools/web.ts";
import { callSubject } from "../domain/transcript/plain-text.ts";

export type AuditKind = "COMMAND" | "FILE" | "FETCH" | "READ" | "TOOL";
type Outcome = "PENDING" | "RUNNING" | "SUCCEEDED" | "FAILED" | "INTERRUPTED" | "DENIED" | "NOT_RUN";

interface FileChange {
  path: string;
  change: "CREATED" | "MODIFIED" | "DELETED" | "MOVED" | "REVERTED" | "RESTORED";
  to?: string;
}

export interface AuditEntry {
  pos: number;
  at: string;
  kind: AuditKind;
  callId?: string;
  tool: string;
  subject: string;
  outcome: Outcome;
  allowedBy?: string;
  deniedBy?: string;
  reason?: string;
  exitCode?: number;
  files?: FileChange[];
  /** A call that changes nothing. It is followed only in case it turns out to need approval. */
  routine?: boolean;
}

/** An interrupted call may still report back. */
export const mayChange = ({ outcome }: AuditEntry): boolean =>
  outcome === "PENDING" || outcome === "RUNNING" || outcome === "INTERRUPTED";

function describe(tool: string, args: unknown): Pick<AuditEntry, "kind" | "subject" | "routine"> {
  const effect = findTool(tool)?.effect;
  if (effect === "read") return { kind: "READ", subject: callSubject(args), routine: true };
  if (effect === "edit") return { kind: "FILE", subject: callSubject(args) };
  if (tool === terminalRun.name) return { kind: "COMMAND", subject: callSubject(args) };
  if (tool === webFetch.name) return { kind: "FETCH", subject: callSubject(args) };
  const kind = tool === terminalProcess.name ? "COMMAND" : "TOOL";
  return { kind, subject: JSON.stringify(args ?? {}), routine: effect === "session" || undefined };
}

function fileChange(edit: FileEdit): FileChange {
  if (edit.kind === "move") return { path: edit.path, change: "MOVED", to: edit.to };
  return { path: edit.path, change: edit.before === null ? "CREATED" : edit.after === null ? "DELETED" : "MODIFIED" };
}

function ending(entry: AuditEntry, result: StoredResult): Partial<AuditEntry> {
  const { ok, output, exitCode, edits, interrupted } = result;
  const facts = { exitCode, files: edits?.map(fileChange) };
  if (interrupted) return { ...facts, outcome: "INTERRUPTED" };
  if (ok) return { ...facts, outcome: "SUCCEEDED" };
  if (exitCode !== undefined) return { ...facts, outcome: "FAILED" };
  const reason = clip(output, 300);
  if (entry.deniedBy) return { outcome: "DENIED", allowedBy: undefined, reason };
  if (result.denied) {
    return { outcome: "DENIED", deniedBy: "policy", allowedBy: undefined, reason, routine: undefined };
  }
  return { ...facts, outcome: entry.outcome === "PENDING" ? "NOT_RUN" : "FAILED", reason };
}

/** Takes one conversation's entries that may still change, oldest first, and gives them with the new ones. */
export function foldAudit(open: AuditEntry[], events: RecordedEvent[]): AuditEntry[] {
  const entries = [...open];
  const calls = new Map(open.map((entry) => [entry.callId, entry]));
  const update = (callId: string, fields: (entry: AuditEntry) => Partial<AuditEntry>) => {
    const entry = calls.get(callId);
    if (entry) Object.assign(entry, fields(entry));
  };
  for (const event of events) {
    const { pos, at } = event;
    switch (event.type) {
      case "ToolCallRequested": {
        const { callId, name, args } = event.data;
        const entry: AuditEntry = { pos, at, callId, tool: name, outcome: "PENDING", ...describe(name, args) };
        entries.push(entry);
        calls.set(callId, entry);
        break;
      }
      case "ApprovalRequested":
        // A subagent's calls are in its own stream.
        if (event.data.via) break;
        update(event.data.callId, () => ({ outcome: "PENDING", allowedBy: undefined, routine: undefined }));
        break;
      case "ApprovalResolved": {
        const by = `user:${event.actor}`;
        const { callId, decision } = event.data;
        // No event marks the dispatch of a read.
        update(callId, ({ kind, outcome }) =>
          decision === "deny" ? { deniedBy: by } : { allowedBy: by, outcome: kind === "READ" ? "RUNNING" : outcome },
        );
        break;
      }
      case "ToolCallDispatched":
        update(event.data.callId, () => ({ at, outcome: "RUNNING", allowedBy: event.data.allowedBy }));
        break;
      case "ToolCallCompleted":
      case "LateResultReceived":
        update(event.data.callId, (entry) => ending(entry, event.data));
        break;
      case "EditsReverted":
      case "EditsRestored": {
        const { paths } = event.data;
        const [tool, change] =
          event.type === "EditsReverted" ? ["undo", "REVERTED" as const] : ["redo", "RESTORED" as const];
        const files = paths.map((path) => ({ path, change }));
        const allowedBy = `user:${event.actor}`;
        entries.push({
          pos,
          at,
          kind: "FILE",
          tool,
          subject: paths.join(", "),
          outcome: "SUCCEEDED",
          allowedBy,
          files,
        });
        break;
      }
      case "WorktreeRemoved": {
        const { path, discarded } = event.data;
        const lost = Object.entries(discarded).flatMap(([kind, count]) => (count ? [`${kind}: ${count}`] : []));
        const subject = lost.length > 0 ? `${path} (discarded ${lost.join(", ")})` : path;
        const allowedBy = `user:${event.actor}`;
        entries.push({ pos, at, kind: "FILE", tool: "remove_worktree", subject, outcome: "SUCCEEDED", allowedBy });
        break;
      }
      case "ShellOpened": {
        const { id: callId, root: subject } = event.data;
        const by = { tool: "shell", allowedBy: `user:${event.actor}` };
        const entry: AuditEntry = { pos, at, callId, kind: "COMMAND", subject, outcome: "RUNNING", ...by };
        entries.push(entry);
        calls.set(callId, entry);
        break;
      }
      case "ShellClosed": {
        const { id, cause, exitCode } = event.data;
        const cut = cause === "lost" || cause === "stopped";
        const outcome = cut ? "INTERRUPTED" : cause === "failed" || exitCode ? "FAILED" : "SUCCEEDED";
        const reason = cause === "closed" ? `Closed by ${event.actor}.` : SHELL_ENDINGS[cause];
        update(id, () => ({ outcome, exitCode, reason: `${at}: ${reason}` }));
        break;
      }
      case "GitActionStarted": {
        const { id: callId, kind, command: subject } = event.data;
        const by = { tool: `git_${kind}`, allowedBy: `user:${event.actor}` };
        const entry: AuditEntry = { pos, at, callId, kind: "COMMAND", subject, outcome: "RUNNING", ...by };
        entries.push(entry);
        calls.set(callId, entry);
        break;
      }
      case "GitActionEnded": {
        const { id, ok, summary, output } = event.data;
        const outcome = ok ? "SUCCEEDED" : ok === null ? "INTERRUPTED" : "FAILED";
        update(id, () => ({ outcome, reason: clip(ok ? summary : `${summary} ${output}`, 300) }));
        break;
      }
      case "ConversationForked":
      case "ConversationDeleted":
        entries.length = 0;
        calls.clear();
        break;
      default:
    }
  }
  return entries;
}
