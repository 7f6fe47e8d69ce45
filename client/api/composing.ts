import type { FileSearchData } from "../../domain/tools/data.ts";
import { type HabitatConnection, operation } from "./connection.ts";
import type { Done, In } from "./operations.ts";
import { LinkError } from "./socket.ts";

export interface Outgoing {
  text: string;
  /** In base64. */
  images: string[];
  /** The same for every attempt at one message, which the Habitat then takes once. */
  requestId: string;
  queue: boolean;
}

export const SEND_COMPOSED = operation<Done, In & Outgoing>(
  `mutation ($conversationId: ID!, $text: String!, $images: [String!], $requestId: ID, $queue: Boolean) {
    sendMessage(conversationId: $conversationId, text: $text, images: $images, requestId: $requestId, queue: $queue) { headPos }
  }`,
);

/** Resolves once the Habitat has the message, however often the link drops before that. */
export async function deliver(habitat: HabitatConnection, conversationId: string, message: Outgoing): Promise<void> {
  const sent = await habitat.persist((socket) => socket.request(SEND_COMPOSED, { conversationId, ...message }));
  if (!sent) throw new LinkError("The connection was closed.");
}

export const UNQUEUE = operation<Done, In & { requestId: string }>(
  "mutation ($conversationId: ID!, $requestId: ID!) { unqueueMessage(conversationId: $conversationId, requestId: $requestId) { headPos } }",
);

export const RETRY_TURN = operation<Done, In>(
  "mutation ($conversationId: ID!) { retryTurn(conversationId: $conversationId) { headPos } }",
);

export const COMPACT = operation<Done, In & { focus: string }>(
  "mutation ($conversationId: ID!, $focus: String) { compactConversation(conversationId: $conversationId, focus: $focus) { headPos } }",
);

export const SET_CAP = operation<Done, In & { dollars: number | null }>(
  "mutation ($conversationId: ID!, $dollars: Float) { setSpendingCap(conversationId: $conversationId, dollars: $dollars) { headPos } }",
);

export const EXPORT = operation<{ exportConversation: string }, In & { format: "MARKDOWN" | "JSONL" }>(
  "query ($conversationId: ID!, $format: ExportFormat) { exportConversation(conversationId: $conversationId, format: $format) }",
);

export interface WorkspaceRef {
  outpostInstanceId: string;
  workspaceRoot: string;
}

export const SEARCH_WORKSPACE = operation<
  { searchWorkspace: { ok: boolean; output: string; data: FileSearchData | null } },
  WorkspaceRef & { args: object }
>(
  `query ($outpostInstanceId: ID!, $workspaceRoot: String!, $args: JSON) {
    searchWorkspace(outpostInstanceId: $outpostInstanceId, workspaceRoot: $workspaceRoot, args: $args) { ok output data }
  }`,
);
