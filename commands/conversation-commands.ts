import type { Command } from "../domain/conversation/decide.ts";
import { type ApprovalDecision, checkoutRoot, type Settings } from "../domain/conversation/events.ts";
import { type ConversationState, openCall } from "../domain/conversation/state.ts";
import { AnimaError } from "../domain/errors.ts";
import { startingTurn } from "./across-nodes.ts";
import { explainModelError } from "./agent/model-errors.ts";
import { newId } from "./ids.ts";
import { expandMessage } from "./project/slash-commands.ts";
import { syncProject } from "./project/sync.ts";
import type { Services } from "./services.ts";
import { dropUnused } from "./worktrees/remove.ts";
import { worktreeAt } from "./worktrees/sharing.ts";

/** For the commands that need nothing but the decider. */
export const execute = (services: Services, actor: string, id: string, command: Command): Promise<void> =>
  services.conversations.use(id, (conversation) => conversation.execute(actor, command));

async function assertModel({ models }: Services, name: string | null | undefined): Promise<void> {
  if (name === "") throw new AnimaError("BAD_INPUT", "The model's name is empty.");
  if (name) await models.resolve(name, null).catch(explainModelError("BAD_INPUT"));
}

async function onlyOutpost({ views }: Services): Promise<string> {
  await views.follower.catchUp();
  const [only, other] = (await views.outposts.list()).filter(({ state }) => state.bootId);
  if (only && !other) return only.id;
  if (only) throw new AnimaError("BAD_INPUT", "Several outposts are attached: name one in outpostInstanceId.");
  throw new AnimaError(
    "OUTPOST_OFFLINE",
    "No outpost is attached. Start anima-probe on the machine that has the code.",
  );
}

export interface PlaceInput {
  outpostInstanceId?: string | null;
  workspaceRoot?: string | null;
}

/** For `.catch`: a worktree that was made for a conversation goes if the conversation cannot be stored. */
export const abandon = (services: Services, place: Place, isNew: boolean) => async (error: unknown) => {
  if (isNew) await dropUnused(services, place);
  throw error;
};

export type Place = Pick<ConversationState, "outpostInstanceId" | "workspace">;

/** The outpost checks the folder, and says what it really is. It, or a worktree's checkout, becomes a known workspace. */
export async function choosePlace(
  services: Services,
  actor: string,
  input: PlaceInput,
  inNewWorktree = false,
): Promise<Place> {
  const root = input.workspaceRoot ?? null;
  if (inNewWorktree && root === null) throw new AnimaError("BAD_INPUT", "A worktree needs a workspaceRoot.");
  const outpostInstanceId = input.outpostInstanceId ?? (root === null ? null : await onlyOutpost(services));
  if (outpostInstanceId === null) return { outpostInstanceId, workspace: null };
  const { hostname, os } = await services.outposts.use(outpostInstanceId, ({ isEmpty, state }) => {
    if (isEmpty) throw new AnimaError("NOT_FOUND", `There is no outpost ${outpostInstanceId}.`);
    return state;
  });
  if (root === null) return { outpostInstanceId, workspace: null };
  const opened = await services.links.request(outpostInstanceId, "openWorkspace", { root });
  const worktree = await worktreeAt(services, outpostInstanceId, opened.root);
  const workspace = { ...opened, hostname, os, ...(worktree && { worktree }) };
  const checkout = checkoutRoot(workspace);
  if (inNewWorktree) {
    const made = await services.links.request(outpostInstanceId, "createWorktree", { workspaceRoot: opened.root });
    Object.assign(workspace, { root: made.root, worktree: { ...made.worktree, checkout } });
  }
  await services.outposts
    .use(outpostInstanceId, (outpost) => outpost.remember(actor, checkout))
    .catch(abandon(services, { outpostInstanceId, workspace }, inNewWorktree));
  return { outpostInstanceId, workspace };
}

export interface NewConversation extends Partial<Settings>, PlaceInput {
  worktree?: boolean | null;
}

export async function createConversation(services: Services, actor: string, input: NewConversation): Promise<string> {
  const { mode = "ask", model = null, effort = null } = input;
  await assertModel(services, model);
  const inNewWorktree = input.worktree ?? false;
  const place = await choosePlace(services, actor, input, inNewWorktree);
  const id = newId();
  await services.conversations
    .use(id, async (conversation) => {
      conversation.execute(actor, { type: "Create", platform: "coding", ...place, mode, model, effort });
      // The conversation exists by now, and its first turn tries again.
      await syncProject(services, conversation).catch((error) => services.report(error, "reading a project's context"));
    })
    .catch(abandon(services, place, inNewWorktree));
  return id;
}

export interface NewMessage {
  text: string;
  /** In base64. */
  images?: string[] | null;
  requestId?: string | null;
  queue?: boolean;
  unattended?: boolean;
}

export async function sendMessage(services: Services, actor: string, id: string, input: NewMessage): Promise<void> {
  const { queue, unattended } = input;
  const requestId = input.requestId ?? newId();
  await startingTurn(services, id, async (conversation) => {
    if (conversation.requestIds.has(requestId)) return;
    const text = await expandMessage(services, conversation, input.text);
    const images = input.images?.length
      ? await (await import("./images.ts")).storeImages(services, conversation, input.images)
      : undefined;
    // A turn that is being cancelled would take the message and never answer it.
    await conversation.until(() => !conversation.state.turn?.cancelling);
    if (conversation.requestIds.has(requestId)) return;
    conversation.execute(actor, {
      type: "SendMessage",
      message: { requestId, text, ...(images && { images }) },
      turnId: newId(),
      queue,
      unattended,
    });
    services.turns.wake(id);
  });
}

/** Resolves when the turn has ended. */
export function cancelTurn(services: Services, actor: string, id: string, turnId?: string): Promise<void> {
  return services.conversations.use(id, async (conversation) => {
    conversation.execute(actor, { type: "CancelTurn", turnId });
    services.turns.wake(id);
    await conversation.until(() => !conversation.state.turn?.cancelling);
  });
}

export function resolveApproval(
  services: Services,
  actor: string,
  id: string,
  answer: { callId: string; decision: ApprovalDecision; feedback?: string },
): Promise<void> {
  return services.conversations.use(id, async (conversation) => {
    const { outpostInstanceId, workspace } = conversation.state;
    const via = openCall(conversation.state, answer.callId)?.approval?.via;
    if (via) return resolveApproval(services, actor, via.conversationId, { ...answer, callId: via.callId });
    const resolve = () => conversation.execute(actor, { type: "ResolveApproval", ...answer });
    if (answer.decision !== "always" || !outpostInstanceId || !workspace) return resolve();
    // In one tick, so that a refused answer grants nothing and the very next call has the grant.
    await services.outposts.use(outpostInstanceId, (outpost) => {
      const grants = openCall(conversation.state, answer.callId)?.approval?.grants ?? [];
      resolve();
      for (const grant of grants) outpost.grant(actor, checkoutRoot(workspace), grant);
    });
  });
}

export async function changeSettings(services: Services, actor: string, id: string, settings: Partial<Settings>) {
  await assertModel(services, settings.model);
  await execute(services, actor, id, { type: "ChangeSettings", settings });
}
