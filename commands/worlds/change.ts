import { hash } from "node:crypto";
import type { Decision } from "../../domain/decision.ts";
import { hasCode } from "../../domain/errors.ts";
import { AGENT, streamName } from "../../domain/event.ts";
import type { KeyReserved, WorldEvent, WorldEventData } from "../../domain/world/events.ts";
import type { WorldState } from "../../domain/world/state.ts";
import { EMPTY_HEAD, type EventLog } from "../../events/log.ts";
import { newId } from "../ids.ts";
import type { Services } from "../services.ts";

/** Resolves once the read models show the change, so that a turn can read them without waiting. */
export async function changeWorld(
  { worlds, views }: Services,
  actor: string,
  id: string,
  decide: (state: WorldState) => Decision<WorldEvent>,
): Promise<void> {
  await worlds.use(id, (world) => world.decide(actor, decide(world.state)));
  await views.follower.catchUp();
}

/** The first append to a key's stream wins, and whoever loses takes the winner's World. */
export async function reserveKey(log: EventLog, world: WorldEventData["WorldCreated"]): Promise<KeyReserved["data"]> {
  const stream = streamName("key", hash("sha256", world.stableKey));
  const [first] = await log.readAt(stream, [1]);
  if (first) return first.data as KeyReserved["data"];
  const data = { worldId: newId(), world };
  try {
    await log.append(stream, EMPTY_HEAD, [{ type: "KeyReserved", data, actor: AGENT, at: new Date().toISOString() }]);
    return data;
  } catch (error) {
    if (!hasCode(error, "CONFLICT")) throw error;
    return reserveKey(log, world);
  }
}

/** The id of the key's World. `wanted` counts only if the key is new. */
export async function openWorld(
  { log, worlds }: Pick<Services, "log" | "worlds">,
  wanted: WorldEventData["WorldCreated"],
): Promise<string> {
  const { worldId, world: data } = await reserveKey(log, wanted);
  await worlds.use(worldId, (world) => world.isEmpty && world.record(AGENT, { type: "WorldCreated", data }));
  return worldId;
}
