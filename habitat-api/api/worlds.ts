import { newId } from "../../commands/ids.ts";
import { changeWorld } from "../../commands/worlds/change.ts";
import { joinWorld, pinProjectKey } from "../../commands/worlds/offers.ts";
import { AnimaError } from "../../domain/errors.ts";
import { stableKey } from "../../domain/project/stable-key.ts";
import { COMMONS, PRIVATE_WORLD } from "../../domain/world/events.ts";
import { setPreferences } from "../../domain/world/state.ts";
import type { ConversationView } from "../../projections/conversation-view.ts";
import { findConversation, type InConversation, mutation } from "./conversations.ts";
import { type ApiPart, type Caller, freshViews, operator, viewer } from "./resolver.ts";
import schema from "./worlds.graphql";

interface InWorld {
  worldId: string;
}
type NoteRef = InWorld & { id: string };

async function assertWorld(caller: Caller, id: string): Promise<void> {
  const known = (await (await freshViews(caller)).worlds.get(id)) || id === PRIVATE_WORLD.id || id === COMMONS.id;
  if (!known) throw new AnimaError("NOT_FOUND", `There is no World ${id}.`);
}

const suggestedKey = (root = ""): string =>
  stableKey.safeParse(`manual:${root.split(/[\\/]/).at(-1)}`).data ?? "manual:project";

export const worlds: ApiPart = {
  schema,
  resolvers: {
    Conversation: {
      // An imported conversation may name a World that this Habitat does not have.
      projectWorld: ({ state: { world } }: ConversationView, _: unknown, { caller }: { caller: Caller }) =>
        world && caller.habitat.views.worlds.get(world.id),
    },
    Query: {
      world: viewer(async (args: { stableKey: string }, caller) => {
        const key = stableKey.safeParse(args.stableKey).data;
        return key ? (await freshViews(caller)).worlds.byKey(key) : null;
      }),
      worlds: viewer(async (_, caller) => (await freshViews(caller)).worlds.list()),
      privateWorld: viewer(() => PRIVATE_WORLD),
      commons: viewer(() => COMMONS),
      notes: viewer(async ({ worldId, search }: InWorld & { search?: string | null }, caller) => {
        await assertWorld(caller, worldId);
        return caller.habitat.views.notes.list(worldId, search ?? "");
      }),
      preferences: viewer(async (_, caller) => (await freshViews(caller)).worlds.preferences()),
      worldOffer: viewer(async ({ conversationId }: InConversation, caller) => {
        const { worldOffer: offer, workspace } = (await findConversation(caller, conversationId)).state;
        if (!offer) return null;
        if (offer.kind === "pin") return { kind: "PIN", stableKey: suggestedKey(workspace?.root) };
        const world = await caller.habitat.views.worlds.get(offer.id);
        return { kind: "JOIN", stableKey: offer.stableKey, worldTitle: world?.title };
      }),
    },
    Mutation: {
      createNote: operator(
        async ({ worldId, title, content }: InWorld & { title: string; content: string }, { habitat, principal }) => {
          const id = newId();
          await changeWorld(habitat, principal.name, worldId, (state) => state.writeNote({ id, title, content }));
          return habitat.views.notes.get(worldId, id);
        },
      ),
      updateNote: operator(async (args: NoteRef & { title?: string | null; content?: string | null }, caller) => {
        const { id, worldId } = args;
        const { notes } = await freshViews(caller);
        const old = await notes.get(worldId, id);
        const note = { id, title: args.title ?? old.title, content: args.content ?? old.content };
        await changeWorld(caller.habitat, caller.principal.name, worldId, (state) => state.updateNote(note));
        return notes.get(worldId, id);
      }),
      deleteNote: operator(async ({ id, worldId }: NoteRef, { habitat, principal }) => {
        await changeWorld(habitat, principal.name, worldId, (state) => state.deleteNote(id));
        return true;
      }),
      renameWorld: operator(async ({ id, title }: { id: string; title: string }, { habitat, principal }) => {
        await changeWorld(habitat, principal.name, id, (state) => state.rename(title));
        return habitat.views.worlds.get(id);
      }),
      setPreferences: operator(async ({ text }: { text: string }, { habitat, principal }) => {
        await changeWorld(habitat, principal.name, PRIVATE_WORLD.id, () => setPreferences(text));
        return text;
      }),
      pinProjectKey: mutation<{ stableKey: string; displayName?: string | null }>((args, { habitat, principal }) =>
        pinProjectKey(habitat, principal.name, args.conversationId, {
          stableKey: args.stableKey,
          displayName: args.displayName ?? undefined,
        }),
      ),
      joinWorld: mutation(({ conversationId }, { habitat, principal }) =>
        joinWorld(habitat, principal.name, conversationId),
      ),
    },
    Subscription: {
      noteChanged: viewer.subscription(async ({ worldId }: InWorld, caller, signal) => {
        const changes = caller.habitat.views.notes.changes.follow(signal, (note) => note.worldId === worldId);
        await assertWorld(caller, worldId);
        return changes;
      }),
    },
  },
};
