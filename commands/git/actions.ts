import { randomUUID } from "node:crypto";
import type { ConversationEvent } from "../../domain/conversation/events.ts";
import { exists } from "../../domain/conversation/state.ts";
import { AnimaError, hasCode, messageOf } from "../../domain/errors.ts";
import { endOf } from "../../domain/git/output.ts";
import type { GitAction, GitOutcome } from "../../domain/git/types.ts";
import { LIMITS } from "../../domain/limits.ts";
import { byteLength } from "../../domain/text.ts";
import type { Services } from "../services.ts";
import { named } from "../undo/plan.ts";

export interface Checkout {
  conversationId: string;
  instanceId: string;
  workspaceRoot: string;
}

const RECONNECT_MS = 60_000;
const TOLD_LENGTH = 2000;

export function assertPicked(paths: string[]): void {
  if (paths.length === 0) throw new AnimaError("BAD_INPUT", "Pick at least one file.");
  if (paths.length > LIMITS.gitFiles) throw new AnimaError("BAD_INPUT", `Pick at most ${LIMITS.gitFiles} files.`);
}

function assertMessage(message: string): void {
  const problem =
    (!message.trim() && "A commit needs a message.") ||
    (message.includes("\0") && "A commit message cannot contain a NUL character.") ||
    (byteLength(message) > LIMITS.commitMessageBytes &&
      `A commit message may have ${LIMITS.commitMessageBytes} bytes at most.`);
  if (problem) throw new AnimaError("BAD_INPUT", problem);
}

/** Starts the action once, and follows it across a lost connection. */
async function carryOut({ links }: Services, checkout: Checkout, id: string, action: GitAction): Promise<GitOutcome> {
  const { instanceId, workspaceRoot } = checkout;
  const isOffline = (error: unknown) => hasCode(error, "OUTPOST_OFFLINE");
  try {
    await links.request(instanceId, "gitStart", { workspaceRoot, id, action });
  } catch (error) {
    if (!isOffline(error)) return { ok: false, summary: `The ${action.kind} failed.`, output: messageOf(error) };
  }
  for (let patience: AbortSignal | undefined; ; ) {
    try {
      const outcome = await links.request(instanceId, "gitWait", { id });
      if (outcome) return outcome;
      patience = undefined;
    } catch (error) {
      patience ??= AbortSignal.timeout(RECONNECT_MS);
      if (!isOffline(error) || patience.aborted) {
        const summary = `It is not known whether the ${action.kind} was made. Check with git.`;
        return { ok: null, summary, output: messageOf(error) };
      }
      await links.untilOnline(instanceId, patience);
    }
  }
}

/** A user's commit or push: recorded before it starts, and told to the model when it ends. */
export async function runGitAction(
  services: Services,
  actor: string,
  checkout: Checkout,
  action: GitAction,
): Promise<GitOutcome> {
  if (action.kind === "commit") {
    assertPicked(action.paths);
    assertMessage(action.message);
  }
  if (!(await services.links.find(checkout.instanceId))) {
    throw new AnimaError("OUTPOST_OFFLINE", "The outpost is offline.");
  }
  const record = (...events: ConversationEvent[]) =>
    services.conversations.use(checkout.conversationId, (conversation) => {
      if (exists(conversation.state)) conversation.record(actor, ...events);
    });
  const id = randomUUID();
  const command = action.kind === "push" ? "git push" : `git commit ${named(action.paths)}`;
  await record({ type: "GitActionStarted", data: { id, kind: action.kind, command } });
  const outcome = await carryOut(services, checkout, id, action);
  const failure = outcome.ok ? "" : `\n${endOf(outcome.output, TOLD_LENGTH)}`;
  await record(
    { type: "GitActionEnded", data: { id, ...outcome } },
    { type: "NoticeAdded", data: { audience: "model", text: `The user ran ${command}\n${outcome.summary}${failure}` } },
  );
  return outcome;
}
