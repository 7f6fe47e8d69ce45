import type { ApprovalDecision, Mode, RecordedEvent } from "../../domain/conversation/events.ts";
import type { ConversationState, Status } from "../../domain/conversation/state.ts";
import type { Effort } from "../../domain/model/types.ts";
import type { FolderListing } from "../../domain/outpost/protocol.ts";
import type { SshRoute } from "../../domain/outpost/ssh.ts";
import type { Item } from "../../domain/transcript/items.ts";
import { operation } from "./connection.ts";

export type In = { conversationId: string };
export type Done = Record<string, { headPos: number }>;

export const apiEnum = <T extends string>(value: T): Uppercase<T> => value.toUpperCase() as Uppercase<T>;

export interface ConversationSummary {
  id: string;
  title: string | null;
  status: Status;
  mode: Uppercase<Mode>;
  workspaceRoot: string | null;
  outpostInstanceId: string | null;
  headPos: number;
  archived: boolean;
  deleted: boolean;
  activeAt: string;
  worktree: { branch: string; checkout: string; removed: boolean } | null;
}
export const SUMMARY =
  "id title status mode workspaceRoot outpostInstanceId headPos archived deleted activeAt worktree { branch checkout removed }";

export interface OutpostSummary {
  instanceId: string;
  hostname: string;
  os: string;
  online: boolean;
  seenAt: string;
  workspaces: { root: string; usedAt: string }[];
  ssh: SshRoute | null;
}
export const OUTPOST =
  "instanceId hostname os online seenAt workspaces { root usedAt } ssh { destination port identity viaInstanceId }";

export const HABITAT = operation<{ habitat: { id: string; tokenName: string; role: string } }>(
  "{ habitat { id tokenName role } }",
);

export const OUTPOSTS = operation<{ outposts: OutpostSummary[] }>(`{ outposts { ${OUTPOST} } }`);

export interface ConversationFilter {
  search?: string;
  archived?: boolean;
  outpostInstanceId?: string;
  workspaceRoot?: string;
}

export const CONVERSATIONS = operation<
  { conversations: ConversationSummary[] },
  ConversationFilter & { after?: Pick<ConversationSummary, "activeAt" | "id">; limit: number }
>(
  `query ($search: String, $archived: Boolean, $outpostInstanceId: ID, $workspaceRoot: String, $after: ListPosition, $limit: Int) {
    conversations(
      search: $search, archived: $archived, outpostInstanceId: $outpostInstanceId, workspaceRoot: $workspaceRoot
      after: $after, limit: $limit
    ) { ${SUMMARY} }
  }`,
);

export const CONVERSATION = operation<{ conversation: ConversationSummary | null }, { id: string }>(
  `query ($id: ID!) { conversation(id: $id) { ${SUMMARY} } }`,
);

export interface Page {
  items: { item: Item }[];
  hasMoreBefore: boolean;
  conversation: { state: ConversationState };
}

export const MESSAGES = operation<{ messages: Page }, In & { beforePos?: number; limit: number }>(
  `query ($conversationId: ID!, $beforePos: Int, $limit: Int) {
    messages(conversationId: $conversationId, beforePos: $beforePos, limit: $limit) {
      items { item } hasMoreBefore conversation { state }
    }
  }`,
);

export const CONVERSATION_EVENTS = operation<{ conversationEvents: RecordedEvent[] }, In & { afterPos: number }>(
  `subscription ($conversationId: ID!, $afterPos: Int) {
    conversationEvents(conversationId: $conversationId, afterPos: $afterPos) { pos type at actor data }
  }`,
);

export interface ConversationInput {
  outpostInstanceId?: string;
  workspaceRoot?: string;
  worktree?: boolean;
  mode?: Uppercase<Mode>;
  model?: string | null;
  effort?: Uppercase<Effort> | null;
}

export const toInput = ({ mode, model, effort }: { mode?: Mode; model?: string | null; effort?: Effort | null }) => ({
  mode: mode && apiEnum(mode),
  model,
  effort: effort && apiEnum(effort),
});

export const CREATE_CONVERSATION = operation<{ createConversation: ConversationSummary }, { input: ConversationInput }>(
  `mutation ($input: CreateConversationInput!) { createConversation(input: $input) { ${SUMMARY} } }`,
);

export const SEND_MESSAGE = operation<
  Done,
  In & { text: string; requestId: string; queue?: boolean; unattended?: boolean }
>(
  `mutation ($conversationId: ID!, $text: String!, $requestId: ID, $queue: Boolean, $unattended: Boolean) {
    sendMessage(conversationId: $conversationId, text: $text, requestId: $requestId, queue: $queue, unattended: $unattended) { headPos }
  }`,
);

export const CANCEL_TURN = operation<Done, In & { turnId?: string }>(
  "mutation ($conversationId: ID!, $turnId: ID) { cancelTurn(conversationId: $conversationId, turnId: $turnId) { headPos } }",
);

export const RESOLVE_APPROVAL = operation<
  Done,
  In & { callId: string; decision: Uppercase<ApprovalDecision>; feedback?: string }
>(
  `mutation ($conversationId: ID!, $callId: ID!, $decision: Decision!, $feedback: String) {
    resolveApproval(conversationId: $conversationId, callId: $callId, decision: $decision, feedback: $feedback) { headPos }
  }`,
);

export const CONFIGURE = operation<Done, In & Pick<ConversationInput, "mode" | "model" | "effort">>(
  `mutation ($conversationId: ID!, $mode: Mode, $model: String, $effort: Effort) {
    configureConversation(conversationId: $conversationId, mode: $mode, model: $model, effort: $effort) { headPos }
  }`,
);

export const CONVERSATION_CHANGED = operation<{ conversationChanged: ConversationSummary }>(
  `subscription { conversationChanged { ${SUMMARY} } }`,
);

export const OUTPOST_CHANGED = operation<{ outpostChanged: OutpostSummary }>(
  `subscription { outpostChanged { ${OUTPOST} } }`,
);

export const SEARCH = operation<
  { conversations: (ConversationSummary & { snippet: string | null })[] },
  { search: string | null; archived: boolean }
>(
  `query ($search: String, $archived: Boolean) {
    conversations(search: $search, archived: $archived, limit: 30) { ${SUMMARY} snippet }
  }`,
);

export const ARCHIVE = operation<Done, In & { archived: boolean }>(
  "mutation ($conversationId: ID!, $archived: Boolean) { archiveConversation(conversationId: $conversationId, archived: $archived) { headPos } }",
);

export const DELETE = operation<{ deleteConversation: boolean }, In>(
  "mutation ($conversationId: ID!) { deleteConversation(conversationId: $conversationId) }",
);

export const RENAME = operation<Done, In & { title: string }>(
  "mutation ($conversationId: ID!, $title: String!) { renameConversation(conversationId: $conversationId, title: $title) { headPos } }",
);

export const FORK = operation<{ forkConversation: { id: string } }, In & { pos: number }>(
  "mutation ($conversationId: ID!, $pos: Int!) { forkConversation(conversationId: $conversationId, pos: $pos) { id } }",
);

export const UNDO_TURN = operation<Done, In>(
  "mutation ($conversationId: ID!) { undoTurn(conversationId: $conversationId) { headPos } }",
);

export const REDO_TURN = operation<Done, In>(
  "mutation ($conversationId: ID!) { redoTurn(conversationId: $conversationId) { headPos } }",
);

export const EVENTS = operation<{ events: RecordedEvent[] }, In & { afterPos: number; limit: number }>(
  `query ($conversationId: ID!, $afterPos: Int, $limit: Int) {
    events(conversationId: $conversationId, afterPos: $afterPos, limit: $limit) { pos type at actor data }
  }`,
);

/** `data` has the shape that `domain/tools/data.ts` gives for the tool. */
export const OUTPOST_EXEC = operation<
  { outpostExec: { ok: boolean; output: string; data: unknown } },
  In & { tool: string; args: object }
>(
  `query ($conversationId: ID!, $tool: String!, $args: JSON) {
    outpostExec(conversationId: $conversationId, tool: $tool, args: $args) { ok output data }
  }`,
);

export const FOLDERS = operation<{ outpostFolders: FolderListing }, { outpostInstanceId: string; path: string | null }>(
  `query ($outpostInstanceId: ID!, $path: String) {
    outpostFolders(outpostInstanceId: $outpostInstanceId, path: $path) { path parent folders { path isGitRepository } }
  }`,
);

export const FORGET_WORKSPACE = operation<unknown, { outpostInstanceId: string; workspaceRoot: string }>(
  `mutation ($outpostInstanceId: ID!, $workspaceRoot: String!) {
    forgetWorkspace(outpostInstanceId: $outpostInstanceId, workspaceRoot: $workspaceRoot)
  }`,
);

export const MODELS = operation<{ models: { name: string; contextTokens: number | null; isDefault: boolean }[] }>(
  "{ models { name contextTokens isDefault } }",
);
