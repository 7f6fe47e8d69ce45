import schema from "./composing.graphql";
import { findConversation, type InConversation, mutation } from "./conversations.ts";
import { type ApiPart, operator, viewer } from "./resolver.ts";

interface SearchArgs {
  outpostInstanceId: string;
  workspaceRoot: string;
  args: unknown;
}

export const composing: ApiPart = {
  schema,
  resolvers: {
    Query: {
      blob: viewer(async ({ conversationId, hash }: InConversation & { hash: string }, caller) => {
        await findConversation(caller, conversationId);
        const { conversations, blobs } = caller.habitat;
        const isOwn = await conversations.use(conversationId, ({ knowledge }) => knowledge.blobs.has(hash));
        return isOwn ? (await blobs.get(hash))?.toString("base64") : null;
      }),
      searchWorkspace: operator(({ outpostInstanceId, workspaceRoot, args }: SearchArgs, { habitat }) =>
        habitat.links.request(outpostInstanceId, "exec", { workspaceRoot, name: "file_search", args, mode: "ask" }),
      ),
    },
    Mutation: {
      retryTurn: mutation(async ({ conversationId }, { habitat, principal }) =>
        (await import("../../commands/retry.ts")).retryTurn(habitat, principal.name, conversationId),
      ),
    },
  },
};
