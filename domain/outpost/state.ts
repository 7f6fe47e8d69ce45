import type { Recorded } from "../event.ts";
import type { PendingGitAction } from "../git/types.ts";
import type { OutpostEvent, WorkspaceConsent, WorkspaceGrant } from "./events.ts";
import type { OpenShell } from "./shells.ts";
import type { SshRoute } from "./ssh.ts";

export interface OutpostState {
  appId: string;
  keyHash: string;
  hostname: string;
  os: string;
  /** The probe process that is attached now. */
  bootId: string | null;
  /** The Habitat node that holds it, where there are several. */
  node?: string;
  /** The position of its latest attach, which tells one connection from the next. */
  attachment: number;
  seenAt: string;
  /** Latest first. */
  workspaces: { root: string; usedAt: string }[];
  grants: (WorkspaceGrant & { by: string; at: string })[];
  ssh?: SshRoute;
  shells?: OpenShell[];
  gitActions?: PendingGitAction[];
  mcpConsents?: WorkspaceConsent[];
}

export const NO_OUTPOST: OutpostState = {
  appId: "",
  keyHash: "",
  hostname: "",
  os: "",
  bootId: null,
  attachment: 0,
  seenAt: "",
  workspaces: [],
  grants: [],
};

export const consentsFor = ({ mcpConsents = [] }: OutpostState, root: string): WorkspaceConsent[] =>
  mcpConsents.filter(({ workspaceRoot }) => workspaceRoot === root);

const MAX_WORKSPACES = 200;

export function evolveOutpost(state: OutpostState, event: Recorded<OutpostEvent>): OutpostState {
  switch (event.type) {
    case "OutpostRegistered":
    case "OutpostAttached":
      return { ...state, node: undefined, ...event.data, attachment: event.pos, seenAt: event.at };
    case "OutpostDetached":
      return state.bootId === event.data.bootId ? { ...state, bootId: null, seenAt: event.at } : state;
    case "SshRemembered":
      return { ...state, ssh: event.data };
    case "ShellStarted":
      return { ...state, shells: [...(state.shells ?? []), event.data] };
    case "ShellEnded":
      return { ...state, shells: state.shells?.filter(({ id }) => id !== event.data.id) };
    case "GitActionPending":
      return { ...state, gitActions: [...(state.gitActions ?? []), event.data] };
    case "GitActionSettled":
      return { ...state, gitActions: state.gitActions?.filter(({ id }) => id !== event.data.id) };
    case "WorkspaceUsed":
    case "WorkspaceForgotten": {
      const { root } = event.data;
      const others = state.workspaces.filter((known) => known.root !== root).slice(0, MAX_WORKSPACES - 1);
      return {
        ...state,
        workspaces: event.type === "WorkspaceUsed" ? [{ root, usedAt: event.at }, ...others] : others,
      };
    }
    case "McpTrusted":
    case "McpDistrusted": {
      const { workspaceRoot, server } = event.data;
      const others = (state.mcpConsents ?? []).filter((c) => c.workspaceRoot !== workspaceRoot || c.server !== server);
      return { ...state, mcpConsents: event.type === "McpTrusted" ? [...others, event.data] : others };
    }
    case "GrantAdded":
      return { ...state, grants: [...state.grants, { ...event.data, by: event.actor, at: event.at }] };
    case "GrantRevoked":
      return { ...state, grants: state.grants.filter(({ id }) => id !== event.data.id) };
  }
}
