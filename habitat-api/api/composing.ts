import { blobsOf } from "../../domain/conversation/blobs.ts";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { streamName } from "../../domain/event.ts";
import { readStream } from "../../events/log.ts";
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
        const { log, blobs } = caller.habitat;
        for await (const events of readStream(log, streamName("conversation", conversationId))) {
          if ((events as RecordedEvent[]).some((event) => blobsOf(event).includes(hash))) {
            return (await blobs.get(hash))?.toString("base64");
          }
        }
        return null;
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
