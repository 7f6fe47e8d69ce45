import type { UndoPreview } from "./changes.ts";
import { operation } from "./connection.ts";
import type { Done, In } from "./operations.ts";

export const ANSWER_QUESTION = operation<Done, In & { callId: string; answer: string }>(
  `mutation ($conversationId: ID!, $callId: ID!, $answer: String!) {
    answerQuestion(conversationId: $conversationId, callId: $callId, answer: $answer) { headPos }
  }`,
);

export const REWIND_PREVIEW = operation<
  { rewindPreview: Omit<UndoPreview, "text"> },
  In & { pos: number; files: boolean }
>(
  `query ($conversationId: ID!, $pos: Int!, $files: Boolean) {
    rewindPreview(conversationId: $conversationId, pos: $pos, files: $files) { files { path action to } conflicts commands }
  }`,
);

export const REWIND = operation<Done, In & { pos: number; conversation: boolean; files: boolean }>(
  `mutation ($conversationId: ID!, $pos: Int!, $conversation: Boolean, $files: Boolean) {
    rewindConversation(conversationId: $conversationId, pos: $pos, conversation: $conversation, files: $files) { headPos }
  }`,
);

/** In base64. */
export const BLOB = operation<{ blob: string | null }, In & { hash: string }>(
  "query ($conversationId: ID!, $hash: String!) { blob(conversationId: $conversationId, hash: $hash) }",
);
