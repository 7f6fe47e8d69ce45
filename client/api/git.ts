import type { GitDiff, GitOutcome, GitState } from "../../domain/git/types.ts";
import { operation } from "./connection.ts";

type InConversation = { conversationId: string };
type Picked = InConversation & { paths: string[] };

export const GIT_STATUS = operation<{ gitStatus: GitState | null }, InConversation>(
  `query ($conversationId: ID!) {
    gitStatus(conversationId: $conversationId) {
      branch head upstream ahead behind unfinished running cut files { path from staged unstaged secret }
    }
  }`,
);

export const GIT_DIFF = operation<{ gitDiff: GitDiff }, InConversation & { path: string; from?: string }>(
  `query ($conversationId: ID!, $path: String!, $from: String) {
    gitDiff(conversationId: $conversationId, path: $path, from: $from) { hunks cut withheld }
  }`,
);

export const SUGGEST_COMMIT_MESSAGE = operation<{ suggestCommitMessage: string }, Picked>(
  "mutation ($conversationId: ID!, $paths: [String!]!) { suggestCommitMessage(conversationId: $conversationId, paths: $paths) }",
);

export const GIT_COMMIT = operation<{ gitCommit: GitOutcome }, Picked & { message: string }>(
  `mutation ($conversationId: ID!, $paths: [String!]!, $message: String!) {
    gitCommit(conversationId: $conversationId, paths: $paths, message: $message) { ok summary output }
  }`,
);

export const GIT_PUSH = operation<{ gitPush: GitOutcome }, InConversation>(
  "mutation ($conversationId: ID!) { gitPush(conversationId: $conversationId) { ok summary output } }",
);

export const GIT_STOP = operation<{ gitStop: boolean }, InConversation>(
  "mutation ($conversationId: ID!) { gitStop(conversationId: $conversationId) }",
);
