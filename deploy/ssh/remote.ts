import type { Ask, SshTarget } from "./transport.ts";

export interface RemoteOptions {
  target: SshTarget;
  home: string;
  habitatUrl: string;
  habitatId: string;
  /** Makes an `outpost` token. Called only when the remote has none that works. */
  createToken(): Promise<string>;
  ask?: Ask;
  onProgress(text: string): void;
  signal: AbortSignal;
}

export interface Remote {
  instanceId: string;
  tunnelled: boolean;
  /** Resolves after `close`, or with the reason why the tunnel cannot come back. */
  ended: Promise<Error | undefined>;
  close(): Promise<void>;
}

export declare function connectRemote(options: RemoteOptions): Promise<Remote>;
