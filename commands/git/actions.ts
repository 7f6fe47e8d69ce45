import { randomUUID } from "node:crypto";
import { exists } from "../../domain/conversation/state.ts";
import { AnimaError, hasCode, messageOf } from "../../domain/errors.ts";
import type { GitAction, GitOutcome } from "../../domain/git/types.ts";
import { LIMITS } from "../../domain/limits.ts";
import { byteLength } from "../../domain/text.ts";
import type { Services } from "../services.ts";
import { named } from "../undo/plan.ts";
import { outcomeOf, recordEnded } from "./follow.ts";

export interface Checkout {
  conversationId: string;
  instanceId: string;
  workspaceRoot: string;
}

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

/** Why it was refused. Over a broken link it may have started, which the outpost will tell. */
async function start(
  { links }: Services,
  checkout: Checkout,
  id: string,
  action: GitAction,
): Promise<GitOutcome | null> {
  const { instanceId, workspaceRoot } = checkout;
  try {
    return await links.request(instanceId, "gitStart", { workspaceRoot, id, action });
  } catch (error) {
    if (hasCode(error, "OUTPOST_OFFLINE")) return null;
    return { ok: false, summary: `The ${action.kind} failed.`, output: messageOf(error) };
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
  const { instanceId, conversationId } = checkout;
  if (!(await services.links.find(instanceId))) throw new AnimaError("OUTPOST_OFFLINE", "The outpost is offline.");
  const { kind } = action;
  const id = randomUUID();
  const pending = { id, conversationId, kind, by: actor };
  const command = kind === "push" ? "git push" : `git commit ${named(action.paths)}`;
  await services.outposts.use(instanceId, (outpost) =>
    outpost.record(actor, { type: "GitActionPending", data: pending }),
  );
  await services.conversations.use(conversationId, (conversation) => {
    if (!exists(conversation.state)) throw new AnimaError("NOT_FOUND", "The conversation was deleted.");
    conversation.record(actor, { type: "GitActionStarted", data: { id, kind, command } });
  });
  const outcome = (await start(services, checkout, id, action)) ?? (await outcomeOf(services, instanceId, pending));
  await recordEnded(services, instanceId, pending, outcome);
  return outcome;
}
