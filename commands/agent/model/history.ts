import type { AssistantPart, HistoryMessage, ImageRef, ModelRequest } from "../../../domain/model/types.ts";

export type LoadBlob = (hash: string) => Promise<Uint8Array | undefined>;
type UserMessage = Extract<HistoryMessage, { role: "user" }>;

/** `JSON.stringify` escapes a surrogate only when it stands alone, and providers refuse a body that has one. */
export function wellFormed(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(\\|ud[89a-f][0-9a-f]{2})/g, (escaped) => (escaped === "\\\\" ? escaped : "\ufffd"));
}

export const toJson = (value: unknown): string => wellFormed(JSON.stringify(value));

/** Remembers one result for each message or list of tools, for as long as it lives and `variant` stays the same. */
export function remembered<M extends object, V, R>(compute: (message: M, variant: V) => R) {
  const known = new WeakMap<M, { variant: V; result: R }>();
  return (message: M, variant: V): R => {
    let entry = known.get(message);
    if (!entry || entry.variant !== variant) {
      entry = { variant, result: compute(message, variant) };
      known.set(message, entry);
    }
    return entry.result;
  };
}

function cleanPart(part: AssistantPart, own: boolean): AssistantPart[] {
  const meta = own ? part.meta : undefined;
  if (part.type !== "call") return (part.type === "text" ? part.text.trim() : own) ? [{ ...part, meta }] : [];
  // Providers take only an object here, even for a call that failed because its arguments were not one.
  const isObject = typeof part.args === "object" && part.args !== null && !Array.isArray(part.args);
  return [{ ...part, args: isObject ? JSON.parse(toJson(part.args)) : {}, meta }];
}

const clean = remembered((message: HistoryMessage, model: string): HistoryMessage | undefined => {
  switch (message.role) {
    case "user":
      return message.text.trim() || message.images?.length ? message : { ...message, text: "(empty message)" };
    case "assistant": {
      const parts = message.parts.flatMap((part) => cleanPart(part, message.model === model));
      return parts.some(({ type }) => type !== "reasoning") ? { ...message, parts } : undefined;
    }
    case "tool":
      return {
        ...message,
        results: message.results.map((r) => (r.output.trim() ? r : { ...r, output: "(no output)" })),
      };
  }
});

const joined = remembered(
  (later: UserMessage, earlier: UserMessage): UserMessage => ({
    ...later,
    text: `${earlier.text}\n\n${later.text}`,
    images: [...(earlier.images ?? []), ...(later.images ?? [])],
  }),
);

/**
 * The history in a form that every provider accepts: nothing empty, reasoning and signatures only for the model that
 * wrote them, and no two user messages in a row (many chat templates insist that roles alternate). The same history
 * gives the same objects.
 */
export function sendable({ messages, target }: ModelRequest): HistoryMessage[] {
  const result: HistoryMessage[] = [];
  for (const original of messages) {
    const message = clean(original, target.name);
    const last = result.at(-1);
    if (message?.role === "user" && last?.role === "user") result[result.length - 1] = joined(message, last);
    else if (message) result.push(message);
  }
  return result;
}

export type UserPiece = { type: "text"; text: string } | { type: "file"; mediaType: string; data: string };

/** A user message's text and images, the images in base64. */
export async function userPieces({ text, images = [] }: UserMessage, loadBlob: LoadBlob): Promise<UserPiece[]> {
  const load = async ({ blob, mediaType }: ImageRef): Promise<UserPiece> => {
    const bytes = await loadBlob(blob);
    if (!bytes) return { type: "text", text: "(an image that is no longer stored)" };
    return { type: "file", mediaType, data: Buffer.from(bytes).toString("base64") };
  };
  const pieces = await Promise.all(images.map(load));
  return text.trim() ? [{ type: "text", text }, ...pieces] : pieces;
}
