import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../../domain/limits.ts";
import { CONVERSATIONS } from "../api/operations.ts";
import { withClient } from "./connect.ts";

/** The shell is frozen while it waits. */
const PATIENCE_MS = 3000;

/** For shell completion. */
export const conversationIds = (): Promise<string[]> =>
  Promise.race([
    withClient(async ({ habitat }) =>
      (await habitat.request(CONVERSATIONS, { limit: LIMITS.recentConversations })).conversations.map(({ id }) => id),
    ),
    sleep(PATIENCE_MS, [], { ref: false }),
  ]);
