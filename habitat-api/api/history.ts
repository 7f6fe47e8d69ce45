import { rebuildRequest } from "../../commands/agent/past-request.ts";
import { AnimaError } from "../../domain/errors.ts";
import { streamName } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { Item } from "../../domain/transcript/items.ts";
import { tail } from "../../events/tail.ts";
import type { MessagePage } from "../../projections/messages.ts";
import { type InConversation, noConversation } from "./conversations.ts";
import schema from "./history.graphql";
import { type ApiPart, type Caller, freshViews, inRange, viewer } from "./resolver.ts";

type Range = InConversation & { beforePos?: number | null; afterPos?: number | null; limit?: number | null };

async function existingStream({ habitat }: Caller, id: string): Promise<{ stream: string; headPos: number }> {
  const stream = streamName("conversation", id);
  const { pos } = await habitat.log.head(stream);
  if (pos === 0) throw noConversation(id);
  return { stream, headPos: pos };
}

function withinSize(page: MessagePage): MessagePage {
  let bytes = 0;
  const last = page.items.findLastIndex((item) => {
    bytes += Buffer.byteLength(JSON.stringify(item));
    return bytes > LIMITS.pageBytes;
  });
  if (last <= 0) return page;
  const items = page.items.slice(last);
  return { ...page, items, fromPos: items[0]?.pos ?? null, hasMoreBefore: true };
}

export const history: ApiPart = {
  schema,
  resolvers: {
    Message: { item: (item: Item) => item },
    Query: {
      messages: viewer(async ({ conversationId, beforePos, limit }: Range, caller) => {
        const count = inRange("limit", limit, 50, 1, LIMITS.pageItems);
        const page = await (await freshViews(caller)).messages.page(conversationId, beforePos ?? undefined, count);
        if (!page) throw noConversation(conversationId);
        return withinSize(page);
      }),
      events: viewer(async ({ conversationId, afterPos, limit }: Range, caller) =>
        caller.habitat.log.read((await existingStream(caller, conversationId)).stream, {
          afterPos: inRange("afterPos", afterPos, 0, 0),
          limit: inRange("limit", limit, 1000, 1, LIMITS.pageEvents),
          maxBytes: LIMITS.pageBytes,
        }),
      ),
      modelRequest: viewer(async ({ conversationId, pos }: InConversation & { pos: number }, caller) => {
        const { stream } = await existingStream(caller, conversationId);
        return JSON.parse((await rebuildRequest(caller.habitat, stream, pos)).body);
      }),
    },
    Subscription: {
      conversationEvents: viewer.subscription(async ({ conversationId, afterPos }: Range, caller, signal) => {
        const { stream, headPos } = await existingStream(caller, conversationId);
        const after = inRange("afterPos", afterPos, 0, 0);
        if (after > headPos)
          throw new AnimaError("BAD_INPUT", `afterPos is ${after}, but the conversation ends at ${headPos}.`);
        return tail(caller.habitat.log, stream, after, signal);
      }),
    },
  },
};
