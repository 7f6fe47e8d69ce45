import { exists } from "../../domain/conversation/state.ts";
import { hasCode, messageOf } from "../../domain/errors.ts";
import { endOf } from "../../domain/git/output.ts";
import type { GitOutcome, PendingGitAction } from "../../domain/git/types.ts";
import type { Services } from "../services.ts";

const RECONNECT_MS = 60_000;
const TOLD_LENGTH = 2000;

/** Waits across a lost connection. */
export async function outcomeOf(
  { links }: Services,
  instanceId: string,
  { id, kind }: PendingGitAction,
): Promise<GitOutcome> {
  for (let patience: AbortSignal | undefined; ;) {
    try {
      const outcome = await links.request(instanceId, "gitWait", { id });
      if (outcome) return outcome;
      patience = undefined;
    } catch (error) {
      patience ??= AbortSignal.timeout(RECONNECT_MS);
      if (!hasCode(error, "OUTPOST_OFFLINE") || patience.aborted) {
        const summary = `It is not known whether the ${kind} was made. Check with git.`;
        return { ok: null, summary, output: messageOf(error) };
      }
      await links.untilOnline(instanceId, patience);
    }
  }
}

/** Records it once, however many have seen it. The conversation is first: the outpost's list is what a restart goes by. */
export async function recordEnded(
  services: Services,
  instanceId: string,
  { id, conversationId, by }: PendingGitAction,
  outcome: GitOutcome,
): Promise<void> {
  await services.conversations.use(conversationId, (conversation) => {
    const command = conversation.gitCommands.get(id);
    if (!exists(conversation.state) || command === undefined) return;
    const failure = outcome.ok ? "" : `\n${endOf(outcome.output, TOLD_LENGTH)}`;
    const text = `The user ran ${command}\n${outcome.summary}${failure}`;
    conversation.record(
      by,
      { type: "GitActionEnded", data: { id, ...outcome } },
      { type: "NoticeAdded", data: { audience: "model", text } },
    );
  });
  await services.outposts.use(instanceId, (outpost) => {
    if (outpost.state.gitActions?.some((pending) => pending.id === id))
      outpost.record(by, { type: "GitActionSettled", data: { id } });
  });
}

/** For an outpost that has just attached: the Habitat that began its commits and pushes may have stopped since. */
export async function resumeGitActions(services: Services, instanceId: string): Promise<void> {
  const pending = await services.outposts.use(instanceId, ({ state }) => state.gitActions ?? []);
  await Promise.all(
    pending.map(async (action) =>
      recordEnded(services, instanceId, action, await outcomeOf(services, instanceId, action)),
    ),
  );
}
