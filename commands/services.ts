import type { OutpostMessage, RequestMethod, RequestParams, RequestReply } from "../domain/outpost/protocol.ts";
import type { PermissionRules } from "../domain/permissions/rules.ts";
import type { Cluster } from "../events/cluster.ts";
import type { BlobStore, EventLog } from "../events/log.ts";
import type { ReadModels } from "../projections/read-models.ts";
import type { Models } from "./agent/model/port.ts";
import type { Conversation } from "./conversation.ts";
import type { Outpost } from "./outpost.ts";
import type { Registry } from "./registry.ts";
import type { World } from "./worlds/world.ts";

/** One connection of one probe process. */
export interface OutpostLink {
  bootId: string;
  /** Aborts when the connection ends. What was sent may or may not have arrived. */
  closed: AbortSignal;
  send(message: OutpostMessage): void;
}

export interface OutpostLinks {
  /** Whichever node the outpost is attached to. */
  find(instanceId: string): Promise<OutpostLink | undefined>;
  /** Resolves when the outpost is attached, or as soon as `signal` aborts. */
  untilOnline(instanceId: string, signal: AbortSignal): Promise<void>;
  /** Throws OUTPOST_OFFLINE, or the outpost's own error. */
  request<M extends RequestMethod>(instanceId: string, method: M, params: RequestParams<M>): Promise<RequestReply<M>>;
}

export interface Turns {
  /** Runs the conversation's open turn, if it has one that is not running already. */
  wake(conversationId: string): void;
}

/** What the write side works with. */
export interface Services {
  log: EventLog;
  cluster?: Cluster;
  blobs: BlobStore;
  views: ReadModels;
  conversations: Registry<Conversation>;
  outposts: Registry<Outpost>;
  worlds: Registry<World>;
  links: OutpostLinks;
  turns: Turns;
  models: Models;
  /** Runs an erasure, then clears its traces from the disk. */
  scrubber: { after(erase: () => Promise<void>): Promise<void> };
  rules(): PermissionRules;
  /** For a failure that no client is waiting to hear of. */
  report(error: unknown, doing: string): void;
}
