import { randomUUID } from "node:crypto";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { clip, plainText } from "../../domain/text.ts";
import { foldEvent } from "../../domain/transcript/fold.ts";
import { type Item, isOpen } from "../../domain/transcript/items.ts";
import { jsonLine } from "../../domain/transcript/json-line.ts";
import { formatUsage, toPlainText } from "../../domain/transcript/plain-text.ts";
import type { HabitatConnection } from "../api/connection.ts";
import { CANCEL_TURN, CONVERSATION_EVENTS, type ConversationSummary, SEND_MESSAGE } from "../api/operations.ts";

const note = (line: string) => process.stderr.write(`${plainText(line)}\n`);

/** Answers go to standard output, each once it is whole, so a retried one is never doubled. The rest is progress. */
function print(item: Item): void {
  if (item.role === "assistant" && item.text.trim()) process.stdout.write(`${toPlainText(item).trimEnd()}\n`);
  else if (item.role === "notice") note(item.text);
  else if (item.role === "tool" && item.result) {
    const { ok, output } = item.result;
    note(ok ? `✓ ${item.text}` : `✗ ${item.text}\n    ${clip(output.trim().split("\n").at(-1) ?? "", 400)}`);
  }
}

function readablePrinter(conversationId: string): (event: RecordedEvent) => void {
  const unprinted: Item[] = [];
  return (event) => {
    foldEvent(unprinted, event);
    while (unprinted[0] && !isOpen(unprinted[0])) print(unprinted.shift() as Item);
    if (event.type === "OutpostAwaited") note("Waiting for the outpost to come back…");
    if (event.type === "ApprovalRequested") note("Waiting for approval from whoever started this turn…");
    if (event.type === "TurnEnded") note(`${formatUsage(event.data.usage)} · --resume ${conversationId}`);
  };
}

/** Sends one message and follows the turn that takes it, through any reconnections. Returns the exit code. */
export async function runOneTurn(
  habitat: HabitatConnection,
  { id: conversationId, headPos, status, worktree, workspaceRoot }: ConversationSummary,
  text: string,
  json: boolean,
): Promise<number> {
  const requestId = randomUUID();
  const show = json
    ? (event: RecordedEvent) => process.stdout.write(`${jsonLine({ conversationId, ...event })}\n`)
    : readablePrinter(conversationId);
  const ended = new AbortController();
  let afterPos = headPos;
  let sent = false;
  let exitCode = 1;

  const onEvent = (event: RecordedEvent) => {
    afterPos = event.pos;
    sent ||= event.type === "MessageSent" && event.data.requestId === requestId;
    if (event.type === "ConversationDeleted") note("The conversation was deleted.");
    else if (!sent || ended.signal.aborted) return;
    show(event);
    if (event.type === "TurnEnded") exitCode = { completed: 0, failed: 1, cancelled: 130 }[event.data.outcome];
    if (event.type === "TurnEnded" || event.type === "ConversationDeleted") ended.abort();
  };
  if (worktree && !worktree.removed) note(`On the branch ${worktree.branch}, in ${workspaceRoot}`);
  if (status.startsWith("AWAITING")) note(`Joining a turn that is ${status.toLowerCase().replace("_", " ")}…`);
  const cancel = () => habitat.request(CANCEL_TURN, { conversationId }).catch(() => process.exit(130));
  process.once("SIGINT", cancel);
  let wasOnline = true;
  habitat.onStatus(() => {
    const online = habitat.status.state === "online";
    if (wasOnline && !online && !ended.signal.aborted) note("Lost the Habitat. Reconnecting…");
    wasOnline = online;
  });

  await Promise.all([
    habitat.persist((socket) => socket.request(SEND_MESSAGE, { conversationId, text, requestId, unattended: true })),
    habitat.follow(
      CONVERSATION_EVENTS,
      () => ({ conversationId, afterPos }),
      ({ conversationEvents }) => conversationEvents.forEach(onEvent),
      ended.signal,
    ),
  ]);
  return exitCode;
}
