import type { HabitatConnection } from "./connection.ts";
import { CONVERSATIONS, type ConversationFilter, type ConversationSummary } from "./operations.ts";

/** Few enough that one answer does not hold up the Habitat. */
const PAGE = 2000;

/** Every conversation that matches, newest activity first. */
export async function allConversations(
  habitat: Pick<HabitatConnection, "request">,
  filter: ConversationFilter,
  // Each page of a search runs all of it again.
  limit = filter.search ? 10 * PAGE : PAGE,
): Promise<ConversationSummary[]> {
  const read = async (last?: ConversationSummary) => {
    const after = last && { activeAt: last.activeAt, id: last.id };
    return (await habitat.request(CONVERSATIONS, { ...filter, after, limit })).conversations;
  };
  let page = await read();
  if (page.length < limit) return page;
  const all = [...page];
  while (page.length === limit) {
    page = await read(page.at(-1));
    all.push(...page);
  }
  // One that became active before its page was read has moved to the front.
  const front = await read();
  const inFront = new Set(front.map(({ id }) => id));
  return [...front, ...all.filter(({ id }) => !inFront.has(id))];
}
