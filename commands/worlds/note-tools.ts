import { AnimaError } from "../../domain/errors.ts";
import { AGENT } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import { capOutput, type ToolResult } from "../../domain/tools/result.ts";
import type { CallContext } from "../agent/habitat-tools.ts";
import { newId } from "../ids.ts";
import { changeWorld } from "./change.ts";

function worldOf({ conversation }: CallContext): string {
  const { world } = conversation.state;
  if (!world) throw new AnimaError("BAD_INPUT", "This conversation has no project World, and so no notes.");
  return world.id;
}

export async function createNote(note: { title: string; content: string }, context: CallContext): Promise<ToolResult> {
  const { services, conversation, callId } = context;
  const requestId = `${conversation.id}/${callId}`;
  await conversation.durable();
  await changeWorld(services, AGENT, worldOf(context), (state) =>
    state.writeNote({ ...note, id: state.noteTitled(note.title) ?? newId(), requestId }),
  );
  return { ok: true, output: "Saved the note." };
}

const listed = (titles: string[]) => titles.map((title) => `- ${title}`).join("\n");

export async function searchNotes({ query }: { query?: string }, context: CallContext): Promise<ToolResult> {
  const { notes } = context.services.views;
  const worldId = worldOf(context);
  const found = query?.trim() ? await notes.list(worldId, query) : [];
  const parts: string[] = [];
  if (found.length === 0) {
    if (query?.trim()) parts.push("No note has all of those words.");
    const titles = await notes.titles(worldId);
    parts.push(titles.length > 0 ? `Search for a title to read it:\n${listed(titles)}` : "The project has no notes.");
  }
  let room = 2 * LIMITS.noteBytes;
  for (const [index, { title, content }] of found.entries()) {
    room -= Buffer.byteLength(title + content);
    if (room < 0) {
      parts.push(`These match too:\n${listed(found.slice(index).map((note) => note.title))}`);
      break;
    }
    parts.push(`## ${title}\n${content}`);
  }
  return { ok: true, output: capOutput(parts.join("\n\n")) };
}
