import { checkoutRoot } from "../../domain/conversation/events.ts";
import { AGENT } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { ProjectContext } from "../../domain/project/context.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { bindWorld, brief } from "../worlds/binding.ts";

const SYNC_PATIENCE_MS = 10_000;

/** Where a conversation's files are, if it has any. */
export function placeOf({ state: { outpostInstanceId, workspace } }: Conversation) {
  return outpostInstanceId && workspace ? { instanceId: outpostInstanceId, workspaceRoot: workspace.root } : undefined;
}

/** The place whose World a conversation has. */
export function checkoutOf({ state: { outpostInstanceId, workspace } }: Conversation) {
  return outpostInstanceId && workspace
    ? { instanceId: outpostInstanceId, workspaceRoot: checkoutRoot(workspace) }
    : undefined;
}

/** What the user must hear of without looking for it. */
function warnings(context: ProjectContext | undefined): string[] {
  const left =
    context?.rules.filter(({ always, content }) => always && content === undefined).map(({ path }) => path) ?? [];
  const overBudget = `Always-on rules may total ${LIMITS.alwaysRulesBytes / 1024} KiB. These did not fit, so the model is only told to read them: ${left.slice(0, 20).join(", ")}.`;
  return [context?.identity.problem, left.length > 0 && overBudget].filter((text) => typeof text === "string");
}

/** Records the workspace's rules, skills, agents and servers, if they have changed. Throws if the outpost is away. */
export async function syncProject(services: Services, conversation: Conversation): Promise<void> {
  const place = placeOf(conversation);
  if (!place) return;
  const { knowledge } = conversation;
  const checkout = conversation.state.workspace?.worktree?.checkout;
  const params = { workspaceRoot: place.workspaceRoot, checkout, known: knowledge.project?.fingerprint };
  const context = await services.links.request(place.instanceId, "projectContext", params);
  if (context && context.fingerprint !== knowledge.project?.fingerprint) {
    const heard = warnings(knowledge.project);
    conversation.record(AGENT, { type: "ProjectContextSynced", data: context });
    for (const text of warnings(context).filter((warning) => !heard.includes(warning))) {
      conversation.record(AGENT, { type: "NoticeAdded", data: { audience: "user", text } });
    }
  }
  await bindWorld(services, conversation, checkoutOf(conversation) ?? place);
}

/** Before a turn's first request. Without its outpost, the turn goes on with what it knew, and waits at its first call. */
export async function refreshKnowledge(services: Services, conversation: Conversation, signal: AbortSignal) {
  const over = new AbortController();
  const finish = () => over.abort();
  const timer = setTimeout(finish, SYNC_PATIENCE_MS);
  syncProject(services, conversation).then(finish, finish);
  await conversation.until(() => false, signal, over.signal).finally(() => clearTimeout(timer));
  await brief(services, conversation);
}
