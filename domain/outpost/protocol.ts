import { z } from "zod";
import type { Mode } from "../conversation/events.ts";
import type { ErrorCode } from "../errors.ts";
import type { GitRequests } from "../git/types.ts";
import type { McpReport, McpSync, McpTarget } from "../mcp/types.ts";
import type { CommandPermits } from "../permissions/judgement.ts";
import type { AssetBody, AssetKind, ProjectContext } from "../project/context.ts";
import type { FileEdit, ToolResult } from "../tools/result.ts";
import type { ShellRequests } from "./shells.ts";
import type { SshRequests } from "./ssh.ts";
import type { WorktreeRequests } from "./worktrees.ts";

const callRef = z.object({ conversationId: z.string(), callId: z.string() });
export type CallRef = z.infer<typeof callRef>;

/** The argument of the `attach` subscription. */
export const hello = z.object({
  appId: z.literal("coding"),
  /** As assigned in an earlier `welcome` from this Habitat; the key proves the claim. */
  identity: z.object({ instanceId: z.string().max(64), key: z.string().max(128) }).optional(),
  /** New for every start of the probe's process. A call with side effects runs under one boot id only. */
  bootId: z.string().min(8).max(64),
  hostname: z.string().max(255),
  /** Such as `linux x64`. */
  os: z.string().max(64),
  /** Calls still running, so that the Habitat can stop those cancelled while the link was down. */
  running: z.array(callRef).max(10_000),
});
export type Hello = z.infer<typeof hello>;

export interface ToolCall extends CallRef {
  workspaceRoot: string;
  name: string;
  args: unknown;
  mode: Mode;
  /** The `needsApproval.subject`s that the user has allowed for this call. */
  approved: string[];
  /** The ids of the scoped rules that the model has already. */
  knownRules?: string[];
  /** For an MCP tool, to whose definition the user has consented. */
  mcp?: McpTarget;
  /** For a call that may use a language server, whose command line only the outpost knows. */
  permits?: CommandPermits;
  /** The call first went to another boot id. Answer from the journal, or as interrupted; never run it. */
  recoverOnly?: true;
}

export interface WorkspaceInfo {
  /** The real, absolute path. */
  root: string;
  isGitRepository: boolean;
  /** The name of the shell that runs commands. */
  shell: string;
}

/** An edit to make, as part of an undo or a redo. Its bytes travel ahead of it. */
export type RevertStep =
  | Extract<FileEdit, { kind: "move" }>
  | Pick<
      Extract<FileEdit, { kind: "content" }>,
      "kind" | "path" | "before" | "after" | "at" | "mode" | "symlink" | "madeFolder"
    >;

export interface FolderListing {
  /** `null` for the list of several `--root` folders. */
  path: string | null;
  parent: string | null;
  folders: { path: string; isGitRepository: boolean }[];
}

/** Requests that are answered and forgotten: nothing of them is stored. */
export interface OutpostRequests extends GitRequests, ShellRequests, WorktreeRequests, SshRequests {
  /** Ends a deleted conversation's commands, and removes what the outpost keeps of their output. */
  forgetConversation: { params: { conversationId: string }; reply: null };
  /** Checks that the folder exists and may be a workspace. `~` is the outpost's home folder. */
  openWorkspace: { params: { root: string }; reply: WorkspaceInfo };
  /** `null` when the context still has the fingerprint `known`. A worktree has its `checkout`'s identity. */
  projectContext: {
    params: { workspaceRoot: string; known?: string; checkout?: string };
    reply: ProjectContext | null;
  };
  projectAsset: { params: { workspaceRoot: string; kind: AssetKind; name: string }; reply: AssetBody };
  /** Writes `.anima/project.json`, unless it exists. */
  pinProjectKey: { params: { workspaceRoot: string; stableKey: string; displayName?: string }; reply: null };
  mcpSync: { params: McpSync; reply: McpReport | null };
  /** Ends an MCP server, and forgets the answers to its inputs. */
  mcpForget: { params: { workspaceRoot: string; server: string }; reply: null };
  listFolders: { params: { path: string | null }; reply: FolderListing };
  /** Runs a read-only tool for a person, with `data`. Secrets are refused outside `auto`. */
  exec: { params: { workspaceRoot: string; name: string; args: unknown; mode: Mode }; reply: ToolResult };
  /** Holds, for a short while, what the steps of a `revertFiles` insert in place of `cut` bytes. Pieces add up. */
  stageBytes: { params: { upload: string; pieces: { step: number; cut: number; base64: string }[] }; reply: null };
  /** Takes all steps or none; without `upload`, only checks. A repeat has the same `key`, and is harmless. */
  revertFiles: {
    params: { workspaceRoot: string; steps: RevertStep[]; key: string; upload?: string };
    reply: { conflicts: string[] };
  };
}
export type RequestMethod = keyof OutpostRequests;
export type RequestParams<M extends RequestMethod> = OutpostRequests[M]["params"];
export type RequestReply<M extends RequestMethod> = OutpostRequests[M]["reply"];

export type Reply = { ok: true; value: unknown } | { ok: false; code: ErrorCode; message: string };

/** What the `attach` subscription delivers. `welcome` comes first, and has a `key` when the identity is new. */
export type OutpostMessage =
  | { type: "welcome"; instanceId: string; key?: string }
  | ({ type: "call" } & ToolCall)
  | ({ type: "cancel" } & CallRef)
  | { type: "request"; requestId: string; method: RequestMethod; params: unknown };

/** The outpost's side of the API. All but `habitat` work only on the socket that attached. */
export const OUTPOST_OPERATIONS = {
  /** One probe keeps one identity for each Habitat, whatever address it has today. */
  habitat: "{ habitat { id } }",
  /** Fails with CONFLICT while another boot id holds the instance, and FORBIDDEN for a wrong key. */
  attach: "subscription ($hello: JSON!) { attach(hello: $hello) }",
  /** `offset` counts the UTF-16 units published before `text`, so a repeat adds nothing. */
  publishToolOutput:
    "mutation ($conversationId: ID!, $callId: ID!, $offset: Int!, $text: String!) { publishToolOutput(conversationId: $conversationId, callId: $callId, offset: $offset, text: $text) }",
  /** Returns once the result is durable or no longer wanted. The journal entry may then go. */
  publishToolResult:
    "mutation ($conversationId: ID!, $callId: ID!, $result: JSON!) { publishToolResult(conversationId: $conversationId, callId: $callId, result: $result) }",
  reply: "mutation ($requestId: ID!, $reply: JSON!) { reply(requestId: $requestId, reply: $reply) }",
} as const;
