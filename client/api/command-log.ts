import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { foldEvent } from "../../domain/transcript/fold.ts";
import type { ToolItem } from "../../domain/transcript/items.ts";

/** Every command of a stream, oldest first. Unlike the transcript it keeps what was rewound, since that did run. */
export class CommandLog {
  readonly commands: ToolItem[] = [];
  readonly #callIds = new Set<string>();

  apply(event: RecordedEvent): void {
    if (event.type === "ToolCallRequested" && event.data.name === "terminal_run") this.#callIds.add(event.data.callId);
    if (event.type !== "SettingsChanged" && !("callId" in event.data && this.#callIds.has(event.data.callId))) return;
    foldEvent(this.commands, event.type === "LateResultReceived" ? { ...event, type: "ToolCallCompleted" } : event);
  }
}
