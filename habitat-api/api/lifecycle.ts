import { startingTurn } from "../../commands/across-nodes.ts";
import { execute, type PlaceInput } from "../../commands/conversation-commands.ts";
import { deleteConversation } from "../../commands/delete.ts";
import { forkConversation } from "../../commands/fork.ts";
import { newId } from "../../commands/ids.ts";
import { findConversation, type InConversation, mutation } from "./conversations.ts";
import schema from "./lifecycle.graphql";
import { type ApiPart, operator } from "./resolver.ts";

export const lifecycle: ApiPart = {
  schema,
  resolvers: {
    Mutation: {
      forkConversation: operator(
        async ({ conversationId, pos, ...place }: InConversation & PlaceInput & { pos: number }, caller) =>
          findConversation(
            caller,
            await forkConversation(caller.habitat, caller.principal.name, conversationId, pos, place),
          ),
      ),
      deleteConversation: operator(async ({ conversationId }: InConversation, caller) => {
        await findConversation(caller, conversationId);
        await deleteConversation(caller.habitat, caller.principal.name, conversationId);
        return true;
      }),
      compactConversation: mutation<{ focus?: string | null }>(
        async ({ conversationId, focus }, { habitat, principal }) => {
          await startingTurn(habitat, conversationId, (conversation) =>
            conversation.execute(principal.name, { type: "Compact", turnId: newId(), focus: focus ?? undefined }),
          );
          habitat.turns.wake(conversationId);
        },
      ),
      setSpendingCap: mutation<{ dollars?: number | null }>(
        ({ conversationId, dollars = null }, { habitat, principal }) =>
          execute(habitat, principal.name, conversationId, {
            type: "ChangeSettings",
            settings: { spendingCap: dollars },
          }),
      ),
    },
  },
};
