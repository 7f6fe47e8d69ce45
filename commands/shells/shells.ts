import { exists } from "../../domain/conversation/state.ts";
import { AnimaError, hasCode } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { OpenShell, ScreenSize } from "../../domain/outpost/shells.ts";
import { newId } from "../ids.ts";
import type { Services } from "../services.ts";
import { recordClosed } from "./record.ts";
import { watchShells } from "./watch.ts";

interface Place {
  conversationId: string;
  instanceId: string;
  workspaceRoot: string;
}

const shellsOn = (services: Services, instanceId: string): Promise<OpenShell[]> =>
  services.outposts.use(instanceId, ({ state }) => state.shells ?? []);

export async function listShells(services: Services, { instanceId, conversationId }: Place): Promise<OpenShell[]> {
  // The node that followed them may have gone.
  await watchShells(services, instanceId);
  return (await shellsOn(services, instanceId)).filter((shell) => shell.conversationId === conversationId);
}

export async function openShell(
  services: Services,
  actor: string,
  { conversationId, instanceId, workspaceRoot }: Place,
  look: ScreenSize & { light: boolean },
): Promise<OpenShell> {
  const link = await services.links.find(instanceId);
  if (!link) throw new AnimaError("OUTPOST_OFFLINE", "The outpost is offline.");
  const shell = { id: newId(), conversationId, bootId: link.bootId };
  const { id } = shell;
  await services.outposts.use(instanceId, (outpost) => {
    if ((outpost.state.shells?.length ?? 0) >= LIMITS.outpostShells)
      throw new AnimaError("BAD_INPUT", `This outpost has ${LIMITS.outpostShells} shells open. Close one first.`);
    outpost.record(actor, { type: "ShellStarted", data: shell });
  });
  try {
    await services.conversations.use(conversationId, (conversation) => {
      if (!exists(conversation.state)) throw new AnimaError("NOT_FOUND", "The conversation was deleted.");
      conversation.record(actor, { type: "ShellOpened", data: { id, root: workspaceRoot } });
    });
    await services.links.request(instanceId, "shellOpen", { id, conversationId, workspaceRoot, ...look });
  } catch (error) {
    // Over a broken link it may have started, which the outpost will tell.
    if (!hasCode(error, "OUTPOST_OFFLINE")) await recordClosed(services, instanceId, shell, { cause: "failed" });
    throw error;
  } finally {
    await watchShells(services, instanceId);
  }
  return shell;
}

/** Whether it was open. */
export async function closeShell(services: Services, actor: string, instanceId: string, id: string): Promise<boolean> {
  const shell = (await shellsOn(services, instanceId)).find((open) => open.id === id);
  if (!shell) return false;
  const ending = await services.links.request(instanceId, "shellClose", { id, by: actor });
  await recordClosed(services, instanceId, shell, ending);
  return true;
}
