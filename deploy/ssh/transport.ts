import type { Readable, Writable } from "node:stream";

export interface SshTarget {
  /** `user@host`, a host, or an alias of the user's SSH config. */
  destination: string;
  port?: number;
  identity?: string;
}

export interface SshPrompt {
  kind: "host-key" | "secret" | "text";
  text: string;
}

/** `"yes"` accepts a host key, and `null` cancels. */
export type Ask = (prompt: SshPrompt) => Promise<string | null>;

export interface SshCommand {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** The exit code, or `null` after a signal or a lost connection. Never rejects. */
  exited: Promise<number | null>;
}

/** One authenticated connection. Its commands and forwards end with it. */
export interface SshSession {
  /** The remote login shell reads `command`. */
  run(command: string): Promise<SshCommand>;
  /** Leads a free loopback port of the remote to this address. Resolves with that port; rejects if it is refused. */
  forward(to: { host: string; port: number }): Promise<number>;
  /** Resolves when the connection has ended, with the reason unless `close` ended it. */
  closed: Promise<Error | undefined>;
  close(): Promise<void>;
}
