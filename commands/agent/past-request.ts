import { hash } from "node:crypto";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { History } from "../../domain/conversation/history.ts";
import { AnimaError } from "../../domain/errors.ts";
import { readStream } from "../../events/log.ts";
import type { Services } from "../services.ts";

/** The body sent at the `ModelRequested` event at `pos`. It is `exact` when it has the hash recorded then. */
export async function rebuildRequest(
  { log, models }: Pick<Services, "log" | "models">,
  stream: string,
  pos: number,
): Promise<{ body: string; exact: boolean }> {
  const [requested] = (await log.readAt(stream, [pos])) as RecordedEvent[];
  if (requested?.type !== "ModelRequested")
    throw new AnimaError("NOT_FOUND", `Event ${pos} is not a ModelRequested event.`);
  const history = new History();
  for await (const events of readStream(log, stream, { toPos: pos - 1 })) {
    for (const event of events) history.apply(event as RecordedEvent);
  }
  const body = await models.body(history.request());
  return { body, exact: hash("sha256", body) === requested.data.bodyHash };
}
