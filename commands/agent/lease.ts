import { AGENT } from "../../domain/event.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";

/**
 * Whether this node is to run the open turn. A claim is an event, so the stream's expected revision lets one claimant
 * win; and the node that it displaces, if that is not dead after all, can append nothing more and so cause nothing more.
 */
export async function claimTurn({ cluster }: Services, conversation: Conversation): Promise<boolean> {
  const { turn } = conversation.state;
  if (!cluster || !turn || turn.node === cluster.nodeId) return !!turn;
  if (turn.node) {
    if ((await cluster.liveNodes()).has(turn.node)) return false;
    const now = conversation.state.turn;
    if (now?.id !== turn.id || now.node !== turn.node) return false;
  }
  conversation.record(AGENT, { type: "TurnClaimed", data: { node: cluster.nodeId } });
  return true;
}
