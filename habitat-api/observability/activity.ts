import type { Logger } from "pino";
import type { ConversationEvent } from "../../domain/conversation/events.ts";
import { streamId } from "../../domain/event.ts";
import type { OutpostEvent } from "../../domain/outpost/events.ts";
import type { EventLog, StoredEvent } from "../../events/log.ts";

export type Activity = StoredEvent<ConversationEvent | OutpostEvent>;

/** The events that this node appends, so that across nodes each is seen once. */
export function watchActivity(log: EventLog, see: (event: Activity) => void): void {
  log.watch(null, (events = []) => {
    for (const event of events) see(event as Activity);
  });
}

/** Ids and counts only. Even a turn's error stays out, since a provider may quote the request in it. */
export function logActivity(log: EventLog, logger: Logger): void {
  if (!logger.isLevelEnabled("info")) return;
  watchActivity(log, ({ type, data, stream, actor }) => {
    const subject = () => ({ conversation: streamId("conversation", stream), outpost: streamId("outpost", stream) });
    switch (type) {
      case "TurnStarted":
        return logger.info({ ...subject(), turn: data.turnId, actor }, "Turn started");
      case "TurnClaimed":
        return logger.info({ ...subject(), node: data.node }, "Turn claimed");
      case "TurnEnded":
        return logger.info({ ...subject(), turn: data.turnId, outcome: data.outcome }, "Turn ended");
      case "OutpostAttached":
        return logger.info({ ...subject(), host: data.hostname }, "Outpost attached");
      case "OutpostDetached":
        return logger.info(subject(), "Outpost left");
    }
  });
}
