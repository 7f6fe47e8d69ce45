import type { GitAction } from "../../domain/git/types.ts";
import type { InConversation } from "./conversations.ts";
import schema from "./git.graphql";
import { workspaceOf } from "./outposts.ts";
import { type ApiPart, type Caller, freshViews, operator } from "./resolver.ts";

type Picked = InConversation & { paths: string[] };

const checkoutOf = async (caller: Caller, conversationId: string) => ({
  conversationId,
  ...(await workspaceOf(caller, conversationId)),
});

async function act(caller: Caller, conversationId: string, action: GitAction) {
  const { runGitAction } = await import("../../commands/git/actions.ts");
  const outcome = await runGitAction(
    caller.habitat,
    caller.principal.name,
    await checkoutOf(caller, conversationId),
    action,
  );
  await freshViews(caller);
  return outcome;
}

export const git: ApiPart = {
  schema,
  resolvers: {
    Query: {
      gitStatus: operator(async ({ conversationId }: InConversation, caller) => {
        const { instanceId, workspaceRoot } = await workspaceOf(caller, conversationId);
        return caller.habitat.links.request(instanceId, "gitStatus", { workspaceRoot });
      }),
      gitDiff: operator(async (args: InConversation & { path: string; from?: string | null }, caller) => {
        const { instanceId, workspaceRoot, mode } = await workspaceOf(caller, args.conversationId);
        const wanted = { path: args.path, from: args.from ?? undefined, showSecrets: mode === "auto" };
        return caller.habitat.links.request(instanceId, "gitDiff", { workspaceRoot, ...wanted });
      }),
    },
    Mutation: {
      suggestCommitMessage: operator(async ({ conversationId, paths }: Picked, caller) => {
        const { suggestMessage } = await import("../../commands/git/suggest.ts");
        return suggestMessage(caller.habitat, caller.principal.name, await checkoutOf(caller, conversationId), paths);
      }),
      gitCommit: operator(({ conversationId, paths, message }: Picked & { message: string }, caller) =>
        act(caller, conversationId, { kind: "commit", paths, message }),
      ),
      gitPush: operator(({ conversationId }: InConversation, caller) => act(caller, conversationId, { kind: "push" })),
      gitStop: operator(async ({ conversationId }: InConversation, caller) => {
        const { instanceId, workspaceRoot } = await workspaceOf(caller, conversationId);
        await caller.habitat.links.request(instanceId, "gitStop", { workspaceRoot });
        return true;
      }),
    },
  },
};
