import { isDeepStrictEqual } from "node:util";
import type { ConversationEventData } from "../../domain/conversation/events.ts";
import { exists } from "../../domain/conversation/state.ts";
import { AGENT } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { ProjectIdentity } from "../../domain/project/context.ts";
import { PROJECT_FILE, titleOfKey } from "../../domain/project/stable-key.ts";
import { clip } from "../../domain/text.ts";
import { noteSearch } from "../../domain/tools/notes.ts";
import type { Checkout } from "../../domain/world/events.ts";
import { oneLine } from "../../domain/world/state.ts";
import { offeredTools } from "../agent/tools.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { openWorld } from "./change.ts";

type Binding = ConversationEventData["WorldBound"];

function bind(conversation: Conversation, { world, offer }: Binding): void {
  const { state } = conversation;
  if (!exists(state) || isDeepStrictEqual([state.world, state.worldOffer], [world, offer])) return;
  conversation.record(AGENT, { type: "WorldBound", data: { world, ...(offer && { offer }) } });
  if (offer?.kind !== "join") return;
  const text = `${PROJECT_FILE} names the existing project ${offer.stableKey}, which this checkout's git origin does not match. Its notes stay hidden from the model until you confirm, with /join or in the workbench's Files pane, that this workspace belongs to it.`;
  conversation.record(AGENT, { type: "NoticeAdded", data: { audience: "user", text } });
}

async function bindingFor(services: Services, checkout: Checkout, identity: ProjectIdentity): Promise<Binding> {
  const { stableKey, originKey, displayName, problem } = identity;
  if (stableKey === null) return problem ? { world: null } : { world: null, offer: { kind: "pin" } };
  const title = clip(oneLine(displayName ?? "") || titleOfKey(stableKey), LIMITS.titleLength);
  const id = await openWorld(services, { stableKey, title, checkout, originKey });
  const admitted = await services.worlds.use(id, (world) => {
    world.decide(AGENT, world.state.visit(checkout, identity));
    return world.state.admits(checkout, identity);
  });
  return admitted ? { world: { id, stableKey } } : { world: null, offer: { kind: "join", id, stableKey } };
}

/** Brings the conversation's World into line with the identity that its workspace has just reported. */
export async function bindWorld(services: Services, conversation: Conversation, checkout: Checkout): Promise<void> {
  const identity = conversation.knowledge.project?.identity;
  const { world, parent } = conversation.state;
  if (!identity || parent) return;
  if (world?.stableKey === identity.stableKey && identity.stableKey === identity.originKey) return;
  const binding = await bindingFor(services, checkout, identity);
  // A later sync has overtaken this one, and binds for itself.
  if (isDeepStrictEqual(identity, conversation.knowledge.project?.identity)) bind(conversation, binding);
}

/** Before a turn. Preferences are always current; titles are read once for each World, to keep the prompt cached. */
export async function brief({ views, conversations }: Services, conversation: Conversation): Promise<void> {
  const { parent } = conversation.state;
  if (parent) bind(conversation, { world: await conversations.use(parent.id, ({ state }) => state.world) });
  const mayRead = offeredTools(conversation).some(({ name }) => name === noteSearch.name);
  const worldId = mayRead ? conversation.state.world?.id : undefined;
  const preferences = (await views.worlds.preferences()).trim();
  const told = conversation.knowledge.briefing ?? { preferences: "", noteTitles: [], noteCount: 0 };
  if (told.worldId !== worldId) {
    const titles = worldId ? await views.notes.titles(worldId) : [];
    const notes = { noteTitles: titles.slice(0, LIMITS.briefedNotes), noteCount: titles.length };
    conversation.record(AGENT, { type: "Briefed", data: { preferences, ...notes, ...(worldId && { worldId }) } });
  } else if (told.preferences !== preferences) {
    conversation.record(AGENT, { type: "Briefed", data: { ...told, preferences } });
  }
}
