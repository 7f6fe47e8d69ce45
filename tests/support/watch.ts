import { EventEmitter, once } from "node:events";
import { CONVERSATION_EVENTS } from "../../client/api/operations.ts";

/** Everything that a subscription has delivered, and a way to wait for more. */
export function collect(start) {
  const seen = [];
  const changes = new EventEmitter().setMaxListeners(0);
  let failure;
  start((...items) => {
    seen.push(...items);
    changes.emit("change");
  }).catch((error) => {
    failure = error;
    changes.emit("change");
  });
  return {
    seen,
    /** The first item, past or future, that `matches`. */
    async until(matches) {
      for (let index = 0; ;) {
        for (; index < seen.length; index++) if (matches(seen[index])) return seen[index];
        if (failure) throw failure;
        await once(changes, "change");
      }
    },
  };
}

/** Follows a conversation through restarts of the Habitat. */
export function watchEvents(connection, conversationId, signal, from = 0) {
  let afterPos = from;
  const { seen, until } = collect((add) =>
    connection.follow(
      CONVERSATION_EVENTS,
      () => ({ conversationId, afterPos }),
      ({ conversationEvents }) => {
        afterPos = conversationEvents.at(-1).pos;
        add(...conversationEvents);
      },
      signal,
    ),
  );
  return {
    events: seen,
    until,
    /** The first event of this type after `pos`. */
    event: (type, pos = 0) => until((event) => event.type === type && event.pos > pos),
    all: (type) => seen.filter((event) => event.type === type).map(({ data }) => data),
  };
}
