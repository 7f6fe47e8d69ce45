import type { ConversationState } from "../../domain/conversation/state.ts";
import { AnimaError } from "../../domain/errors.ts";
import { addUsage } from "../../domain/model/types.ts";
import { formatCost } from "../../domain/transcript/plain-text.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";

type Budget = Pick<ConversationState, "spendingCap" | "usage">;

/** Subagents share their parent's cap as it is now. What they spend reaches the parent's own count when they end. */
async function budgetOf({ conversations }: Services, { id, state }: Conversation): Promise<Budget> {
  if (!state.parent) return state;
  const { spendingCap, usage, running } = await conversations.use(state.parent.id, ({ state, knowledge }) => ({
    ...state,
    running: [...knowledge.subagents.values()].flatMap((child) => (child.finished ? [] : child.conversationId)),
  }));
  if (!spendingCap) return { usage };
  const spentBy = (child: string) => conversations.use(child, ({ state }) => state.usage);
  const spent = await Promise.all([...new Set([id, ...running])].map(spentBy));
  return { spendingCap, usage: spent.reduce((sum, each) => addUsage(sum, each), usage) };
}

/** Throws when no further request may be made. */
export async function assertWithinCap(services: Services, conversation: Conversation): Promise<void> {
  const { spendingCap, usage } = await budgetOf(services, conversation);
  const { cost } = usage;
  if (!spendingCap || (cost !== null && cost < spendingCap)) return;
  const cap = `spending cap of ${formatCost(spendingCap)}`;
  throw new AnimaError(
    "CONFLICT",
    cost === null
      ? `The cost of this conversation is unknown, so its ${cap} cannot be kept. Remove the cap, or set the model's price and fork.`
      : `This conversation has cost ${formatCost(cost)}, which reaches its ${cap}. Raise or remove the cap to go on.`,
  );
}
