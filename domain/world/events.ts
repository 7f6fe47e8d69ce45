import type { EventOf } from "../event.ts";

/** One workspace on one outpost. */
export interface Checkout {
  instanceId: string;
  workspaceRoot: string;
}

export interface WorldEventData {
  /** `checkout` is where the key was first seen, and `originKey` that checkout's git origin. */
  WorldCreated: { stableKey: string; title: string; checkout: Checkout; originKey: string | null };
  /** A checkout whose origin is the key has come, after one that only pinned it. That one now needs confirming. */
  OriginSeen: Checkout;
  WorldRenamed: { title: string };
  /** The user has confirmed that this checkout belongs to the project. */
  CheckoutJoined: Checkout;
  /** `requestId` names the tool call that wrote it, so that the call may be run again. */
  NoteWritten: { id: string; title: string; content: string; requestId?: string };
  NoteDeleted: { id: string };
  /** Only in the private World. */
  PreferencesSet: { text: string };
}

export type WorldEvent = EventOf<WorldEventData>;

/** The only event in a key's stream. It holds all that creating the World needs, so anyone can finish doing that. */
export type KeyReserved = { type: "KeyReserved"; data: { worldId: string; world: WorldEventData["WorldCreated"] } };

/** Every Habitat has these two from the start. */
export const PRIVATE_WORLD = { id: "private", stableKey: null, title: "Private" };
export const COMMONS = { id: "commons", stableKey: null, title: "Commons" };
