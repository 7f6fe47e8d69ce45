import type { RecordedEvent } from "../../domain/conversation/events.ts";
import type { ProjectContext } from "../../domain/project/context.ts";
import { operation } from "./connection.ts";
import type { In } from "./operations.ts";

/** Whether what the queries here answer for a conversation may have changed. */
export const mayChangeProject = ({ type }: RecordedEvent): boolean =>
  type === "ProjectContextSynced" || type === "WorldBound";

export interface World {
  id: string;
  title: string;
  stableKey: string | null;
}

export interface WorldOffer {
  kind: "PIN" | "JOIN";
  stableKey: string;
  worldTitle: string | null;
}

export interface Project {
  projectContext: ProjectContext | null;
  conversation: { projectWorld: World | null } | null;
}

export const PROJECT = operation<Project, In>(`query ($conversationId: ID!) {
  projectContext(conversationId: $conversationId)
  conversation(id: $conversationId) { projectWorld { id title stableKey } }
}`);

export const SYNC_PROJECT = operation<unknown, In>(
  "mutation ($conversationId: ID!) { syncProjectContext(conversationId: $conversationId) { id } }",
);

export interface ProjectCommand {
  name: string;
  description: string;
  argumentHint: string | null;
}

export const PROJECT_COMMANDS = operation<{ projectCommands: ProjectCommand[] }, In>(
  "query ($conversationId: ID!) { projectCommands(conversationId: $conversationId) { name description argumentHint } }",
);

export const WORLD_OFFER = operation<{ worldOffer: WorldOffer | null }, In>(
  "query ($conversationId: ID!) { worldOffer(conversationId: $conversationId) { kind stableKey worldTitle } }",
);

export const PIN_KEY = operation<unknown, In & { stableKey: string; displayName?: string }>(
  `mutation ($conversationId: ID!, $stableKey: String!, $displayName: String) {
    pinProjectKey(conversationId: $conversationId, stableKey: $stableKey, displayName: $displayName) { id }
  }`,
);

export const JOIN_WORLD = operation<unknown, In>(
  "mutation ($conversationId: ID!) { joinWorld(conversationId: $conversationId) { id } }",
);

export const RENAME_WORLD = operation<unknown, { id: string; title: string }>(
  "mutation ($id: ID!, $title: String!) { renameWorld(id: $id, title: $title) { id } }",
);

export interface NoteText {
  title: string;
  content: string;
}

export interface Note extends NoteText {
  id: string;
  updatedAt: string;
  deleted: boolean;
}

type InWorld = { worldId: string };
const NOTE = "id title content updatedAt deleted";

export const NOTES = operation<{ notes: Note[] }, InWorld>(
  `query ($worldId: ID!) { notes(worldId: $worldId) { ${NOTE} } }`,
);

export const NOTE_CHANGED = operation<{ noteChanged: Note }, InWorld>(
  `subscription ($worldId: ID!) { noteChanged(worldId: $worldId) { ${NOTE} } }`,
);

export const CREATE_NOTE = operation<unknown, InWorld & NoteText>(
  `mutation ($worldId: ID!, $title: String!, $content: String!) {
    createNote(worldId: $worldId, title: $title, content: $content) { id }
  }`,
);

export const UPDATE_NOTE = operation<unknown, InWorld & NoteText & { id: string }>(
  `mutation ($id: ID!, $worldId: ID!, $title: String!, $content: String!) {
    updateNote(id: $id, worldId: $worldId, title: $title, content: $content) { id }
  }`,
);

export const DELETE_NOTE = operation<unknown, InWorld & { id: string }>(
  "mutation ($id: ID!, $worldId: ID!) { deleteNote(id: $id, worldId: $worldId) }",
);

export const PREFERENCES = operation<{ preferences: string }>("{ preferences }");

export const SET_PREFERENCES = operation<unknown, { text: string }>(
  "mutation ($text: String!) { setPreferences(text: $text) }",
);

type BuiltIn = { name: string; description: string };

export const BUILT_INS = operation<{ builtIns: { skills: BuiltIn[]; agents: BuiltIn[] } }>(
  "{ builtIns { skills { name description } agents { name description } } }",
);

export interface McpServer {
  name: string;
  transport: string;
  source: string;
  summary: string;
  definitionHash: string;
  state: "UNTRUSTED" | "STARTING" | "READY" | "FAILED" | "BLOCKED";
  error: string | null;
  tools: string[];
  inputs: { id: string; description: string; password: boolean }[];
}

export const MCP_SERVERS = operation<{ mcpServers: McpServer[] }, In>(`query ($conversationId: ID!) {
  mcpServers(conversationId: $conversationId) {
    name transport source summary definitionHash state error tools inputs { id description password }
  }
}`);

export const TRUST_MCP = operation<
  unknown,
  In & { server: string; definitionHash: string; inputs: Record<string, string> }
>(`mutation ($conversationId: ID!, $server: String!, $definitionHash: String, $inputs: JSON) {
  trustMcpServer(conversationId: $conversationId, server: $server, definitionHash: $definitionHash, inputs: $inputs) { id }
}`);

export const DISTRUST_MCP = operation<unknown, In & { server: string }>(
  `mutation ($conversationId: ID!, $server: String!) {
    distrustMcpServer(conversationId: $conversationId, server: $server) { id }
  }`,
);
