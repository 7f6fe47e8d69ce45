import { AnimaError } from "../domain/errors.ts";
import type { RequestParams } from "../domain/outpost/protocol.ts";
import { SSH_LEASE_MS } from "../domain/outpost/ssh.ts";
import type { ExtraRequests } from "../outpost/outpost.ts";
import { SshConnection, type SshOrigin } from "./ssh-connection.ts";

interface Lease {
  connection: SshConnection;
  expiry: NodeJS.Timeout;
}

/** The SSH connections that this probe makes for a Habitat, each for as long as the Habitat renews it. */
export class SshLeases {
  readonly #leases = new Map<string, Lease>();
  /** Those that are still closing, by the same key. */
  readonly #closing = new Map<string, Promise<void>>();
  #attached = false;

  readonly requests: ExtraRequests = {
    sshConnect: (params) => this.#connect(params),
    sshAnswer: async ({ questionId, answer }) =>
      [...this.#leases.values()].some(({ connection }) => connection.answer(questionId, answer)),
    sshRenew: async ({ instanceIds }) => {
      for (const { connection, expiry } of this.#leases.values()) {
        if (connection.instanceId && instanceIds.includes(connection.instanceId)) expiry.refresh();
      }
      return null;
    },
  };

  constructor(
    private readonly origin: SshOrigin,
    private readonly limited: boolean,
  ) {}

  /** A Habitat that is away cannot renew, and may come back with turns to resume, so no lease ends meanwhile. */
  setAttached(attached: boolean): void {
    this.#attached = attached;
    for (const { expiry } of this.#leases.values()) expiry.refresh();
  }

  async #connect({ address, restart, seen }: RequestParams<"sshConnect">) {
    if (this.limited) {
      throw new AnimaError(
        "FORBIDDEN",
        "This outpost is limited to some folders (--root), so it makes no SSH connection.",
      );
    }
    const key = JSON.stringify([address.destination, address.port, address.identity]);
    let lease = this.#leases.get(key);
    if (!lease || restart || (!seen && lease.connection.problem !== undefined)) {
      this.#end(key);
      const expiry = setTimeout(() => this.#attached && this.#end(key), SSH_LEASE_MS);
      lease = { connection: new SshConnection(address, this.origin, this.#closing.get(key)), expiry };
      this.#leases.set(key, lease);
    }
    lease.expiry.refresh();
    const report = await lease.connection.report(seen);
    // Another window may have restarted it meanwhile.
    const current = this.#leases.get(key);
    return current && current !== lease ? current.connection.report(seen) : report;
  }

  #end(key: string): void {
    const lease = this.#leases.get(key);
    if (!lease) return;
    this.#leases.delete(key);
    clearTimeout(lease.expiry);
    const closed = lease.connection.close().then(() => {
      if (this.#closing.get(key) === closed) this.#closing.delete(key);
    });
    this.#closing.set(key, closed);
  }

  async close(): Promise<void> {
    for (const key of this.#leases.keys()) this.#end(key);
    await Promise.all(this.#closing.values());
  }
}
