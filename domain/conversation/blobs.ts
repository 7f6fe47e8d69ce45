import type { ConversationEvent } from "./events.ts";

/** The hashes of the blobs that an event refers to. */
export function blobsOf(event: ConversationEvent): string[] {
  switch (event.type) {
    case "MessageSent":
    case "MessageQueued":
      return event.data.images?.map(({ blob }) => blob) ?? [];
    case "ToolCallCompleted":
    case "LateResultReceived":
      return (event.data.edits ?? [])
        .flatMap((edit) => (edit.kind === "content" ? [edit.removed, edit.inserted] : []))
        .flatMap((bytes) => ("blob" in bytes ? bytes.blob : []));
    default:
      return [];
  }
}
