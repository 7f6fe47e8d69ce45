import { rebuildRequest } from "../../commands/agent/past-request.ts";
import { AnimaError } from "../../domain/errors.ts";
import { streamName } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { InConversation } from "./conversations.ts";
import { type ApiPart, viewer } from "./resolver.ts";
import schema from "./transfer.graphql";

/** An answer is held in memory whole. */

export const transfer: ApiPart = {
  schema,
  resolvers: {
    Query: {
      exportConversation: viewer(
        async ({ conversationId: id, format }: InConversation & { format: string | null }, { habitat }) => {
          const { exportConversation } = await import("../../commands/transfer/export.ts");
          let text = "";
          let bytes = 0;
          for await (const piece of exportConversation(habitat, id, format === "MARKDOWN" ? "markdown" : "jsonl")) {
            bytes += Buffer.byteLength(piece);
            if (bytes > LIMITS.exportBytes) {
              throw new AnimaError("BAD_INPUT", `Too large for the API. Run "anima export ${id}" on the Habitat.`);
            }
            text += piece;
          }
          return text;
        },
      ),
      modelRequestIsExact: viewer(
        async ({ conversationId, pos }: InConversation & { pos: number }, { habitat }) =>
          (await rebuildRequest(habitat, streamName("conversation", conversationId), pos)).exact,
      ),
    },
  },
};
