import type { Conversation } from "../../commands/conversation.ts";
import { expandCommand, slashCommands } from "../../commands/project/slash-commands.ts";
import { syncProject } from "../../commands/project/sync.ts";
import { exists } from "../../domain/conversation/state.ts";
import { streamName } from "../../domain/event.ts";
import { findConversation, type InConversation, mutation, noConversation } from "./conversations.ts";
import schema from "./project.graphql";
import { type ApiPart, type Caller, operator, viewer } from "./resolver.ts";

const inConversation =
  <Args, Result>(use: (conversation: Conversation, args: Args, caller: Caller) => Result) =>
  (args: Args & InConversation, caller: Caller) =>
    caller.habitat.conversations.use(args.conversationId, async (conversation) => {
      if (!exists(conversation.state)) throw noConversation(args.conversationId);
      return use(conversation, args, caller);
    });

export const project: ApiPart = {
  schema,
  resolvers: {
    Query: {
      projectContext: viewer(async ({ conversationId }: InConversation, caller) => {
        // Every page that opens a conversation asks, so this must not load its history.
        const { projectPos } = (await findConversation(caller, conversationId)).state;
        return (
          projectPos &&
          (await caller.habitat.log.readAt(streamName("conversation", conversationId), [projectPos]))[0]?.data
        );
      }),
      projectCommands: viewer(inConversation(slashCommands)),
      expandCommand: operator(
        inConversation((conversation, args: { name: string; arguments?: string | null }, { habitat }) =>
          expandCommand(habitat, conversation, args.name, args.arguments ?? ""),
        ),
      ),
    },
    Mutation: {
      syncProjectContext: mutation(
        inConversation((conversation, _, { habitat }) => syncProject(habitat, conversation)),
      ),
    },
  },
};
