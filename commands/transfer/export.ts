import { createHash } from "node:crypto";
import { blobsOf } from "../../domain/conversation/blobs.ts";
import type { ConversationEvent, RecordedEvent } from "../../domain/conversation/events.ts";
import { Knowledge } from "../../domain/conversation/knowledge.ts";
import { evolve, NO_CONVERSATION } from "../../domain/conversation/state.ts";
import { AnimaError } from "../../domain/errors.ts";
import { streamName } from "../../domain/event.ts";
import { foldEvents } from "../../domain/transcript/fold.ts";
import type { Item } from "../../domain/transcript/items.ts";
import { jsonLine } from "../../domain/transcript/json-line.ts";
import { toMarkdown } from "../../domain/transcript/markdown.ts";
import { type BlobStore, EMPTY_HEAD, type EventLog, readStream, type StoredEvent } from "../../events/log.ts";
import { blobFault, chainFault } from "../../events/verify.ts";
import { FORMAT, FORMAT_VERSION } from "./format.ts";

export type Stores = { log: EventLog; blobs: BlobStore };
export type ExportFormat = "jsonl" | "markdown";
type Batches = AsyncIterable<StoredEvent<ConversationEvent>[]>;

/** A conversation as it stands now, or up to `toPos`. Throws when there is none. */
export async function readConversation(log: EventLog, id: string, toPos = Infinity): Promise<Batches> {
  const stream = streamName("conversation", id);
  const head = await log.head(stream);
  const [last] = await log.readAt(stream, [head.pos]);
  if (!last) throw new AnimaError("NOT_FOUND", `There is no conversation "${id}".`);
  if (last.type === "ConversationDeleted") throw new AnimaError("NOT_FOUND", `Conversation "${id}" was deleted.`);
  return readStream(log, stream, { toPos: Math.min(toPos, head.pos) }) as Batches;
}

/** A file that no Habitat would import must not pass for a copy. */
function assertSound(fault: string | undefined): void {
  if (fault) throw new AnimaError("STORAGE_ERROR", `${fault} Only the Markdown form can be exported.`);
}

/** The conversation's events, then those of each subagent of its own that has not been deleted. */
async function* withSubagents(log: EventLog, id: string, batches: Batches): Batches {
  const knowledge = new Knowledge();
  for await (const events of batches) {
    for (const event of events) knowledge.apply(event);
    yield events;
  }
  for (const { conversationId } of knowledge.subagents.values()) {
    const [first] = (await log.readAt(streamName("conversation", conversationId), [1])) as RecordedEvent[];
    if (first?.type === "ConversationCreated" && first.data.parent?.id === id) {
      yield* await readConversation(log, conversationId);
    }
  }
}

async function* jsonLines(blobs: BlobStore, id: string, batches: Batches): AsyncGenerator<string> {
  const digest = createHash("sha256");
  const line = (value: object) => {
    const text = `${jsonLine(value)}\n`;
    digest.update(text);
    return text;
  };
  yield line({ format: FORMAT, version: FORMAT_VERSION, id });
  const written = new Set<string>();
  const heads = new Map<string, StoredEvent>();
  for await (const events of batches) {
    // Writing each line by itself would take as long as everything else.
    const lines: string[] = [];
    for (const event of events) {
      assertSound(chainFault(heads.get(event.stream) ?? EMPTY_HEAD, event));
      heads.set(event.stream, event);
      for (const blob of blobsOf(event)) {
        if (written.has(blob)) continue;
        const bytes = await blobs.get(blob);
        assertSound(blobFault(event, blob, bytes));
        written.add(blob);
        yield lines.splice(0).join("") + line({ blob, base64: bytes?.toString("base64") });
      }
      const { stream, pos, type, version, at, actor, hash, data } = event;
      lines.push(line({ stream, pos, type, version, at, actor, hash, data }));
    }
    yield lines.join("");
  }
  yield `${jsonLine({ end: true, sha256: digest.digest("hex") })}\n`;
}

async function markdown(id: string, batches: Batches): Promise<string> {
  let state = NO_CONVERSATION;
  const items: Item[] = [];
  for await (const events of batches) {
    state = events.reduce(evolve, state);
    foldEvents(events, items);
  }
  return toMarkdown(id, state, items);
}

/** The export, in pieces. */
export async function* exportConversation({ log, blobs }: Stores, id: string, format: ExportFormat) {
  const batches = await readConversation(log, id);
  if (format === "markdown") yield markdown(id, batches);
  else yield* jsonLines(blobs, id, withSubagents(log, id, batches));
}
