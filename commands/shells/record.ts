import { exists } from "../../domain/conversation/state.ts";
import { outpostActor } from "../../domain/event.ts";
import type { OpenShell, ShellEnding } from "../../domain/outpost/shells.ts";
import type { Services } from "../services.ts";

/** Records it once, however many have seen it. The conversation is first: the outpost's list is what a restart goes by. */
export async function recordClosed(services: Services, instanceId: string, shell: OpenShell, ending: ShellEnding) {
  const { by: actor = outpostActor(instanceId), ...how } = ending;
  const { id, conversationId } = shell;
  await services.conversations.use(conversationId, (conversation) => {
    if (exists(conversation.state) && conversation.openShells.has(id))
      conversation.record(actor, { type: "ShellClosed", data: { id, ...how } });
  });
  await services.outposts.use(instanceId, (outpost) => {
    if (outpost.state.shells?.some((open) => open.id === id))
      outpost.record(actor, { type: "ShellEnded", data: { id, ...how } });
  });
}
