import { NOT_FOUND } from "../../domain/conversation/decide.ts";
import { exists } from "../../domain/conversation/state.ts";
import { AnimaError } from "../../domain/errors.ts";
import type { Checkout } from "../../domain/world/events.ts";
import type { Conversation } from "../conversation.ts";
import { checkoutOf, syncProject } from "../project/sync.ts";
import type { Services } from "../services.ts";
import { bindWorld } from "./binding.ts";
import { changeWorld } from "./change.ts";

function requireCheckout(actor: string, conversation: Conversation): Checkout {
  if (!exists(conversation.state)) conversation.decide(actor, NOT_FOUND);
  const checkout = checkoutOf(conversation);
  if (!checkout) throw new AnimaError("BAD_INPUT", "This conversation has no workspace.");
  return checkout;
}

export async function pinProjectKey(
  services: Services,
  actor: string,
  id: string,
  pin: { stableKey: string; displayName?: string },
): Promise<void> {
  const { conversations, links } = services;
  const { instanceId, workspaceRoot } = await conversations.use(id, (conversation) =>
    requireCheckout(actor, conversation),
  );
  await links.request(instanceId, "pinProjectKey", { workspaceRoot, ...pin });
  await conversations.use(id, (conversation) => syncProject(services, conversation));
}

/** Joins the World that the user was shown, whatever the file has come to say since. */
export const joinWorld = (services: Services, actor: string, id: string): Promise<void> =>
  services.conversations.use(id, async (conversation) => {
    const checkout = requireCheckout(actor, conversation);
    const { world, worldOffer } = conversation.state;
    if (world) return;
    if (worldOffer?.kind !== "join") throw new AnimaError("CONFLICT", "This workspace names no World to join.");
    await changeWorld(services, actor, worldOffer.id, (state) => state.join(checkout));
    await bindWorld(services, conversation, checkout);
  });
