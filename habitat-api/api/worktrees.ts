import { previewRemoval, removeWorktree } from "../../commands/worktrees/remove.ts";
import type { Worktree } from "../../domain/outpost/worktrees.ts";
import { type InConversation, mutation } from "./conversations.ts";
import { type ApiPart, operator } from "./resolver.ts";
import schema from "./worktrees.graphql";

export const worktrees: ApiPart = {
  schema,
  resolvers: {
    Worktree: { removed: ({ removed }: Worktree) => removed ?? false },
    Query: {
      worktreeLosses: operator(({ conversationId }: InConversation, { habitat }) =>
        previewRemoval(habitat, conversationId),
      ),
    },
    Mutation: {
      removeWorktree: mutation<{ confirmation?: string | null }>((args, { habitat, principal }) =>
        removeWorktree(habitat, principal.name, args.conversationId, args.confirmation ?? null),
      ),
    },
  },
};
