/** Turns a map from event type to data into the union of `{ type, data }`. */
export type EventOf<Data> = { [Type in keyof Data]: { type: Type; data: Data[Type] } }[keyof Data];

export interface AnyEvent {
  type: string;
  data: unknown;
}

/** An event as read from its stream. */
export type Recorded<E extends AnyEvent = AnyEvent> = E & {
  /** The revision in the stream, dense from 1. */
  pos: number;
  /** ISO 8601, by the Habitat's clock. */
  at: string;
  /** A token's name, `agent`, or `outpost:<instance id>`. */
  actor: string;
};

/** The schema version of the events written today. Raising it needs an upcast where stores decode events. */
export const EVENT_VERSION = 1;

export const AGENT = "agent";
export const outpostActor = (instanceId: string): string => `outpost:${instanceId}`;

export type StreamKind = "conversation" | "outpost" | "world" | "key";
export const streamName = (kind: StreamKind, id: string): string => `${kind}-${id}`;

/** The id in `stream`, when it is a stream of that kind. */
export const streamId = (kind: StreamKind, stream: string): string | undefined =>
  stream.startsWith(`${kind}-`) ? stream.slice(kind.length + 1) : undefined;
