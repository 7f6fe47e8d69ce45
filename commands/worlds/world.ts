import { streamName } from "../../domain/event.ts";
import type { WorldEvent } from "../../domain/world/events.ts";
import { WorldState } from "../../domain/world/state.ts";
import type { EventLog } from "../../events/log.ts";
import { Aggregate } from "../aggregate.ts";

export class World extends Aggregate<WorldEvent> {
  readonly state = new WorldState();

  constructor(log: EventLog, id: string) {
    super(log, streamName("world", id));
  }

  protected apply(event: WorldEvent): void {
    this.state.apply(event);
  }
}
