import { NOT_FOUND } from "../../domain/conversation/decide.ts";
import {
  type EditLedger,
  type LedgerCommand,
  type LedgerEntry,
  pathsOf,
} from "../../domain/conversation/edit-ledger.ts";
import type { ConversationEvent } from "../../domain/conversation/events.ts";
import { exists } from "../../domain/conversation/state.ts";
import { AnimaError } from "../../domain/errors.ts";
import { assertAppendSize } from "../../events/hash-chain.ts";
import { alone } from "../across-nodes.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { type Direction, describeEdits, editsFor, type FileChange, named } from "./plan.ts";
import { editedElsewhere, onOutpost } from "./workspace.ts";

export interface Preview {
  files: FileChange[];
  conflicts: string[];
  text: string | null;
  commands: string[];
}

export interface Rewind {
  pos: number;
  conversation: boolean;
  files: boolean;
}

const NOT_COVERED = "What commands did was not undone.";

const tellModel = (...sentences: (string | false)[]): ConversationEvent[] => {
  const text = sentences.filter(Boolean).join(" ");
  return text ? [{ type: "NoticeAdded", data: { audience: "model", text } }] : [];
};

const undid = (paths: string[]) =>
  `The user undid your edits to ${named(paths)}. Read those files again before you rely on them.`;

function assertExists(conversation: Conversation): void {
  if (!exists(conversation.state)) conversation.decide("", NOT_FOUND);
}

/** Runs `work` on an idle conversation, in which no turn can start until it is over. */
function whileIdle(services: Services, id: string, work: (conversation: Conversation) => Promise<void>): Promise<void> {
  return alone(services, id, async (conversation) => {
    assertExists(conversation);
    if (conversation.state.turn) throw new AnimaError("CONFLICT", "A turn is running. Stop it, or wait for it to end.");
    await conversation.withoutTurns(() => work(conversation));
  });
}

/** Changes the files, and returns the event that says so. */
async function moveEdits(
  services: Services,
  conversation: Conversation,
  entries: LedgerEntry[],
  direction: Direction,
): Promise<ConversationEvent> {
  const data = { positions: entries.map(({ pos }) => pos), paths: pathsOf(entries) };
  // Doubled to leave room for the notices: once the files have changed, it is too late to refuse.
  assertAppendSize(2 * Buffer.byteLength(JSON.stringify(data)));
  const refuse = (paths: string[], why: string) => {
    if (paths.length > 0) throw new AnimaError("CONFLICT", `Nothing was changed, because ${why}: ${named(paths)}.`);
  };
  refuse(
    await editedElsewhere(services, conversation, data.paths),
    "another conversation's turn is editing these files",
  );
  const edits = editsFor(entries, direction);
  const differ = `these files are not as the ${direction === "undo" ? "agent" : "undo"} left them`;
  await conversation.durable();
  refuse(await onOutpost(services, conversation, edits, "check"), differ);
  refuse(await onOutpost(services, conversation, edits, "make"), differ);
  assertExists(conversation);
  return { type: direction === "undo" ? "EditsReverted" : "EditsRestored", data };
}

export const undoTurn = (services: Services, actor: string, id: string): Promise<void> =>
  whileIdle(services, id, async (conversation) => {
    const entries = conversation.ledger.undoable;
    if (entries.length === 0)
      throw new AnimaError("CONFLICT", "There are no edits to undo. What commands did cannot be undone.");
    const reverted = await moveEdits(services, conversation, entries, "undo");
    conversation.record(actor, reverted, ...tellModel(undid(pathsOf(entries)), NOT_COVERED));
  });

export const redoTurn = (services: Services, actor: string, id: string): Promise<void> =>
  whileIdle(services, id, async (conversation) => {
    const entries = conversation.ledger.redoable;
    if (entries.length === 0) throw new AnimaError("CONFLICT", "There is nothing to redo.");
    const restored = await moveEdits(services, conversation, entries, "redo");
    conversation.record(actor, restored, ...tellModel(`The user put back your edits to ${named(pathsOf(entries))}.`));
  });

function messageAt(ledger: EditLedger, pos: number): string {
  const text = ledger.messages.get(pos);
  if (text === undefined)
    throw new AnimaError("BAD_INPUT", `The transcript has no message of yours at position ${pos}.`);
  return text;
}

const commandsSince = (ledger: EditLedger, pos: number) => ledger.commands.filter(({ calledAt }) => calledAt > pos);

/** How the workspace differs from what a history that ends before `pos` says. Earlier notices of that may be cut off. */
function afterRewind(ledger: EditLedger, pos: number, reverted: LedgerEntry[]): ConversationEvent[] {
  const gone = new Set(reverted);
  const changed = ledger.entries.filter((entry) => entry.changedAt > pos && !gone.has(entry));
  const kept = pathsOf(changed.filter(({ inEffect }) => inEffect));
  const undone = pathsOf(changed.filter(({ inEffect, calledAt }) => !inEffect && calledAt < pos));
  const ran = commandsSince(ledger, pos).length > 0;
  return tellModel(
    (kept.length > 0 || ran) && "The user rewound the conversation to this point, removing later messages.",
    kept.length > 0 && `Edits to ${named(kept)} are still in place.`,
    undone.length > 0 && undid(undone),
    ran && NOT_COVERED,
  );
}

export const rewind = (services: Services, actor: string, id: string, { pos, ...what }: Rewind): Promise<void> =>
  whileIdle(services, id, async (conversation) => {
    const { ledger } = conversation;
    if (!what.conversation && !what.files)
      throw new AnimaError("BAD_INPUT", "Rewind the conversation, the files or both.");
    messageAt(ledger, pos);
    const entries = what.files ? ledger.inEffectSince(pos) : [];
    const reverted = entries.length > 0 ? [await moveEdits(services, conversation, entries, "undo")] : [];
    if (what.conversation) {
      // `Rewound` comes first, or it would take the notices with it.
      const notices = afterRewind(ledger, pos, entries);
      if (entries.length === 0 && commandsSince(ledger, pos).length > 0) {
        notices.push({ type: "NoticeAdded", data: { audience: "user", text: NOT_COVERED } });
      }
      conversation.record(actor, { type: "Rewound", data: { toPos: pos } }, ...reverted, ...notices);
    } else if (entries.length > 0) {
      conversation.record(actor, ...reverted, ...tellModel(undid(pathsOf(entries)), NOT_COVERED));
    }
  });

type Scope = (ledger: EditLedger) => { entries: LedgerEntry[]; text: string | null; commands: LedgerCommand[] };

const preview = (services: Services, id: string, scope: Scope): Promise<Preview> =>
  services.conversations.use(id, async (conversation) => {
    assertExists(conversation);
    const { entries, text, commands } = scope(conversation.ledger);
    const edits = editsFor(entries, "undo");
    const conflicts = await Promise.all([
      onOutpost(services, conversation, edits, "check"),
      editedElsewhere(services, conversation, pathsOf(entries)),
    ]);
    return {
      files: describeEdits(edits),
      conflicts: [...new Set(conflicts.flat())],
      text,
      commands: commands.map(({ command }) => command),
    };
  });

export const undoPreview = (services: Services, id: string): Promise<Preview> =>
  preview(services, id, ({ undoable: entries, commands }) => ({
    entries,
    text: entries[0]?.prompt ?? null,
    commands: commands.filter(({ turnId }) => turnId === entries[0]?.turnId),
  }));

export const rewindPreview = (services: Services, id: string, pos: number, files: boolean): Promise<Preview> =>
  preview(services, id, (ledger) => ({
    text: messageAt(ledger, pos),
    entries: files ? ledger.inEffectSince(pos) : [],
    commands: commandsSince(ledger, pos),
  }));
