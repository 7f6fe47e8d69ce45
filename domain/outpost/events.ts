import type { EventOf } from "../event.ts";
import type { PendingGitAction } from "../git/types.ts";
import type { McpConsent } from "../mcp/types.ts";
import type { OpenShell, ShellEnding } from "./shells.ts";
import type { SshRoute } from "./ssh.ts";

/** An "always" answer: `tool` may be used for `pattern` without asking. */
export interface Grant {
  tool: string;
  pattern: string;
}

export interface WorkspaceGrant extends Grant {
  id: string;
  workspaceRoot: string;
}

export interface WorkspaceConsent extends McpConsent {
  workspaceRoot: string;
}

export type OutpostEvent = EventOf<{
  OutpostRegistered: { appId: string; keyHash: string };
  OutpostAttached: { hostname: string; os: string; bootId: string; node?: string };
  OutpostDetached: { bootId: string };
  SshRemembered: SshRoute;
  /** A user's own shell. Unlike its conversation's events, these outlast a deletion. */
  ShellStarted: OpenShell;
  ShellEnded: ShellEnding & { id: string };
  /** A user's commit or push, so that a Habitat that restarts asks how it ended. */
  GitActionPending: PendingGitAction;
  GitActionSettled: { id: string };
  WorkspaceUsed: { root: string };
  WorkspaceForgotten: { root: string };
  GrantAdded: WorkspaceGrant;
  GrantRevoked: { id: string };
  /** Replaces any consent to an earlier definition of that server. */
  McpTrusted: WorkspaceConsent;
  McpDistrusted: { workspaceRoot: string; server: string };
}>;
