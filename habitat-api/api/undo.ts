import { type InConversation, mutation } from "./conversations.ts";
import { type ApiPart, viewer } from "./resolver.ts";
import schema from "./undo.graphql";

interface RewindArgs {
  pos: number;
  conversation?: boolean | null;
  files: boolean | null;
}

const commands = () => import("../../commands/undo/undo.ts");

export const undo: ApiPart = {
  schema,
  resolvers: {
    Query: {
      undoPreview: viewer(async ({ conversationId }: InConversation, { habitat }) =>
        (await commands()).undoPreview(habitat, conversationId),
      ),
      rewindPreview: viewer(async ({ conversationId, pos, files }: InConversation & RewindArgs, { habitat }) =>
        (await commands()).rewindPreview(habitat, conversationId, pos, files ?? true),
      ),
    },
    Mutation: {
      undoTurn: mutation(async ({ conversationId }, { habitat, principal }) =>
        (await commands()).undoTurn(habitat, principal.name, conversationId),
      ),
      redoTurn: mutation(async ({ conversationId }, { habitat, principal }) =>
        (await commands()).redoTurn(habitat, principal.name, conversationId),
      ),
      rewindConversation: mutation<RewindArgs>(async (args, { habitat, principal }) =>
        (await commands()).rewind(habitat, principal.name, args.conversationId, {
          pos: args.pos,
          conversation: args.conversation ?? true,
          files: args.files ?? true,
        }),
      ),
    },
  },
};
