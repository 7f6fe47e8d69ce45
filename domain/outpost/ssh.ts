export interface SshAddress {
  destination: string;
  port: number | null;
  /** A key file on the machine that connects. */
  identity: string | null;
}

/** How an outpost was last reached. */
export interface SshRoute extends SshAddress {
  /** The outpost that connected; `null` when a terminal client did. */
  viaInstanceId: string | null;
}

export interface SshQuestion {
  id: string;
  kind: "host-key" | "secret" | "text";
  text: string;
}

export type SshStatus =
  | { phase: "connecting"; progress: string; question?: SshQuestion }
  | { phase: "connected"; instanceId: string; progress?: string; question?: SshQuestion }
  | { phase: "failed"; problem: string };

/** A connection ends when nothing has renewed it for this long. */
export const SSH_LEASE_MS = 10_000;
export const SSH_RENEWAL_MS = 2500;

/** What a probe answers about the SSH connections that it makes. */
export interface SshRequests {
  /**
   * Connects unless it has, and renews the lease. With `seen`, it only follows: it waits a while for another `version`.
   * `tokenRequest` is the id of a question that the Habitat itself answers, with an `outpost` token.
   */
  sshConnect: {
    params: { address: SshAddress; restart?: boolean; seen?: string };
    reply: { version: string; status: SshStatus; tokenRequest?: string };
  };
  /** Whether the question was still open. `null` cancels. */
  sshAnswer: { params: { questionId: string; answer: string | null }; reply: boolean };
  sshRenew: { params: { instanceIds: string[] }; reply: null };
}

/** For the `outpost` token that a host is given. `id` is random. */
export const sshTokenName = (destination: string, id: string): string =>
  `ssh ${destination.replace(/[^\w.@-]/g, "_").slice(0, 48)} ${id.slice(0, 6)}`;
