import { createHash } from "node:crypto";
import { z } from "zod";
import { blobsOf } from "../../domain/conversation/blobs.ts";
import { endTurn } from "../../domain/conversation/decide-turn.ts";
import type { ConversationEvent } from "../../domain/conversation/events.ts";
import { History } from "../../domain/conversation/history.ts";
import { Knowledge } from "../../domain/conversation/knowledge.ts";
import { type ConversationState, evolve, NO_CONVERSATION } from "../../domain/conversation/state.ts";
import { AnimaError } from "../../domain/errors.ts";
import { EVENT_VERSION, streamName } from "../../domain/event.ts";
import { foldEvent } from "../../domain/transcript/fold.ts";
import type { Item } from "../../domain/transcript/items.ts";
import { seal } from "../../events/hash-chain.ts";
import { EMPTY_HEAD, type StoredEvent } from "../../events/log.ts";
import { blobFault, chainFault, fault } from "../../events/verify.ts";
import { newId } from "../ids.ts";
import type { Stores } from "./export.ts";
import { entry, FORMAT_VERSION, header } from "./format.ts";

interface Stream {
  id: string;
  events: StoredEvent<ConversationEvent>[];
  blobs: Map<string, Buffer>;
  state: ConversationState;
}

/** An export that has passed every check. */
export interface Archive extends Stream {
  subagents: Stream[];
}

const NOT_AN_EXPORT = 'This is not a file from "anima export", which is JSON Lines in UTF-8.';
const STRAY = "The file has events of another conversation.";
const NEWER = "This file was written by a newer Anima. Upgrade Anima to import it.";

function refuse(reason: string): never {
  throw new AnimaError("BAD_INPUT", `${reason} Nothing was imported.`);
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** The parts of the state whose type the read models rely on. */
const projected = z.object({
  platform: z.string(),
  archived: z.boolean(),
  title: z.string().nullable(),
  mode: z.string(),
  effort: z.string().nullable(),
});

/** Anyone can compute hashes, and an event that a fold cannot take would stop the read models of every conversation. */
function foldAll(events: Archive["events"], knowledge: Knowledge): ConversationState {
  let state = NO_CONVERSATION;
  const history = new History();
  const items: Item[] = [];
  for (const event of events) {
    try {
      state = evolve(state, event);
      history.apply(event);
      foldEvent(items, event);
      knowledge.apply(event);
      projected.parse(state);
    } catch {
      refuse(fault(event.stream, event.pos, `is not a valid ${event.type} event`));
    }
  }
  if (events[0]?.type !== "ConversationCreated" || state.deleted) refuse("The file holds no conversation.");
  return state;
}

/** Reads a whole export, and throws unless it is just as it was written. */
export async function readArchive(lines: AsyncIterable<string>): Promise<Archive> {
  const digest = createHash("sha256");
  const streams = new Map<string, Archive["events"]>();
  const found = new Map<string, Buffer>();
  let id: string | undefined;
  let ended = false;
  let number = 0;
  for await (const raw of lines) {
    number++;
    // This also drops a byte order mark.
    const line = raw.trim();
    if (!line) continue;
    if (ended) refuse(`Line ${number} comes after the end of the export.`);
    if (id === undefined) {
      const first = header.safeParse(parseJson(line)).data ?? refuse(NOT_AN_EXPORT);
      if (first.version > FORMAT_VERSION) refuse(NEWER);
      id = first.id;
    } else {
      const value = entry.safeParse(parseJson(line)).data ?? refuse(`Line ${number} was altered or cut short.`);
      if ("end" in value) {
        if (value.sha256 !== digest.copy().digest("hex")) refuse("The file was altered: its checksum does not match.");
        ended = true;
      } else if ("blob" in value) {
        found.set(value.blob, Buffer.from(value.base64, "base64"));
      } else {
        if (value.version > EVENT_VERSION) refuse(NEWER);
        const events = streams.getOrInsert(value.stream, []);
        const wrong = chainFault(events.at(-1) ?? EMPTY_HEAD, value);
        if (wrong) refuse(`Line ${number}: ${wrong}`);
        events.push(value as StoredEvent<ConversationEvent>);
      }
    }
    digest.update(`${line}\n`);
  }
  if (id === undefined) refuse(NOT_AN_EXPORT);
  if (!ended) refuse(`The file is cut short after line ${number}.`);
  return assemble(id, streams, found);
}

function assemble(id: string, streams: Map<string, Archive["events"]>, found: Archive["blobs"]): Archive {
  const has = (id: string) => streams.has(streamName("conversation", id));
  const read = (id: string, knowledge = new Knowledge()): Stream => {
    const events = streams.get(streamName("conversation", id)) ?? [];
    return { id, events, state: foldAll(events, knowledge), blobs: usedBlobs(events, found) };
  };
  if (streams.size > 0 && !has(id)) refuse(STRAY);
  const knowledge = new Knowledge();
  const main = read(id, knowledge);
  const named = new Set([...knowledge.subagents.values()].map(({ conversationId }) => conversationId));
  const subagents = [...named].filter((child) => child !== id && has(child)).map((child) => read(child));
  if (streams.size > 1 + subagents.length || subagents.some(({ state }) => state.parent?.id !== id)) refuse(STRAY);
  return { ...main, subagents };
}

function usedBlobs(events: Archive["events"], found: Archive["blobs"]): Archive["blobs"] {
  const used = new Map<string, Buffer>();
  for (const event of events) {
    for (const blob of blobsOf(event)) {
      if (used.has(blob)) continue;
      const bytes = found.get(blob);
      const wrong = blobFault(event, blob, bytes);
      if (wrong) refuse(wrong);
      if (bytes) used.set(blob, bytes);
    }
  }
  return used;
}

export async function importArchive(stores: Stores, archive: Archive): Promise<void> {
  const { log } = stores;
  const missing: Stream[] = [];
  // The conversation comes last, so that an import that was cut off can be repeated.
  for (const each of [...archive.subagents, archive]) {
    const stream = streamName("conversation", each.id);
    const [stored] = await log.readAt(stream, [each.events.length]);
    if ((await log.head(stream)).pos === 0) missing.push(each);
    else if (each === archive || stored?.hash !== each.events.at(-1)?.hash) {
      const message = `This Habitat already has, or has deleted, a conversation "${each.id}". Nothing was imported.`;
      throw new AnimaError("CONFLICT", message);
    }
  }
  for (const each of missing) await store(stores, each);
}

/** Stores the events verbatim. An open turn is cancelled in the same commit, so no Habitat ever resumes it. */
async function store({ log, blobs }: Stores, archive: Stream): Promise<void> {
  const { id, events, state } = archive;
  const stream = streamName("conversation", id);
  const at = new Date().toISOString();
  const closing = endTurn(state, { outcome: "cancelled", nextTurnId: newId() });
  const drafts = closing.map((event) => ({ ...event, actor: "import", at }));
  const sealed = seal(stream, events.at(-1) ?? EMPTY_HEAD, drafts);
  for (const bytes of archive.blobs.values()) await blobs.put(stream, bytes);
  await log.restore(stream, [events, sealed.map(({ event }) => event)]);
}
