import type { Knex } from "knex";

export interface Delivery {
  /** One node; by default all, this one included. */
  to?: string;
  /** Sends the message if and when this transaction commits, and in commit order. */
  trx?: Knex;
}

export type LockMode = "shared" | "exclusive";

/** How the Habitat nodes that share one database know of each other. SQLite has a single node, and no cluster. */
export interface Cluster {
  readonly nodeId: string;
  /** A node drops out within seconds of dying or being cut off. */
  liveNodes(): Promise<Set<string>>;
  /** The payload is JSON of any size, and is never stored. */
  publish(topic: string, payload: unknown, delivery?: Delivery): Promise<void>;
  on<Payload>(topic: string, handler: (payload: Payload, from: string) => void): void;
  /**
   * Gives the function that releases the lock, or nothing if another node is in the way. It never waits, and this node
   * is never in its own way. A node that drops out loses its locks.
   */
  tryLock(name: string, mode: LockMode): Promise<(() => Promise<void>) | undefined>;
  /** This node has lost its database, and is trying to get back. */
  onCutOff(handler: () => void): void;
  /** This node was cut off, and has missed whatever was published meanwhile. */
  onRejoin(handler: () => void): void;
  /** Until then, it only publishes, as a command-line tool does. */
  join(onError: (error: unknown) => void): Promise<void>;
  readonly joined: boolean;
  close(): Promise<void>;
}
