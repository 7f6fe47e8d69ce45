import { z } from "zod";
import { defineTool } from "./contract.ts";

export const noteCreate = defineTool({
  name: "note_create",
  description: "Save lasting findings about this project for later conversations. An existing title is replaced.",
  place: "habitat",
  effect: "session",
  input: z.strictObject({ title: z.string(), content: z.string() }),
});

export const noteSearch = defineTool({
  name: "note_search",
  description: "Read the project's notes that have all words of `query`. Without it, list them.",
  place: "habitat",
  effect: "read",
  input: z.strictObject({ query: z.string().optional() }),
});

/** Offered only in a conversation that has a World. */
export const NOTE_TOOLS: ReadonlySet<string> = new Set([noteCreate.name, noteSearch.name]);
