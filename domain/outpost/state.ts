import type { Recorded } from "../event.ts";
import type { OutpostEvent, WorkspaceGrant } from "./events.ts";

export interface OutpostState {
  appId: string;
  keyHash: string;
  hostname: string;
  os: string;
  /** The probe process that is attached now. */
  bootId: string | null;
  seenAt: string;
  grants: (WorkspaceGrant & { by: string; at: string })[];
}

export const NO_OUTPOST: OutpostState = {
  appId: "",
  keyHash: "",
  hostname: "",
  os: "",
  bootId: null,
  seenAt: "",
  grants: [],
};

export function evolveOutpost(state: OutpostState, event: Recorded<OutpostEvent>): OutpostState {
  switch (event.type) {
    case "OutpostRegistered":
    case "OutpostAttached":
      return { ...state, ...event.data, seenAt: event.at };
    case "OutpostDetached":
      return state.bootId === event.data.bootId ? { ...state, bootId: null, seenAt: event.at } : state;
    case "GrantAdded":
      return { ...state, grants: [...state.grants, { ...event.data, by: event.actor, at: event.at }] };
    case "GrantRevoked":
      return { ...state, grants: state.grants.filter(({ id }) => id !== event.data.id) };
  }
}
