import { z } from "zod";

// An export is JSON Lines: a header, then the events with each blob before the first that refers to it, then a trailer.
// The events of each subagent follow those of the conversation.

export const FORMAT = "anima-conversation";
export const FORMAT_VERSION = 1;

export const header = z.object({ format: z.literal(FORMAT), version: z.int(), id: z.string().regex(/^[\w-]{1,64}$/) });

export const entry = z.union([
  z.strictObject({
    stream: z.string(),
    pos: z.int(),
    type: z.string(),
    version: z.int().min(1),
    // Stores keep milliseconds, so any other spelling would read back with another hash.
    at: z.iso.datetime({ precision: 3 }),
    actor: z.string(),
    hash: z.string(),
    data: z.custom<object>((data) => typeof data === "object" && data !== null),
  }),
  z.strictObject({ blob: z.string(), base64: z.string() }),
  /** `sha256` covers every line before the trailer, each ending in a line feed. */
  z.strictObject({ end: z.literal(true), sha256: z.string() }),
]);
