import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import type { RemoteOptions } from "../deploy/ssh/remote.ts";
import { messageOf } from "../domain/errors.ts";
import type { RequestReply } from "../domain/outpost/protocol.ts";
import { SSH_RENEWAL_MS, type SshAddress, type SshQuestion, type SshStatus } from "../domain/outpost/ssh.ts";

export type SshOrigin = Pick<RemoteOptions, "home" | "habitatUrl" | "habitatId">;

interface Waiting {
  id: string;
  /** Absent when the Habitat is asked for a token. */
  prompt?: Omit<SshQuestion, "id">;
  settle(answer: string | null): void;
}

/** One connection to one host: what it is doing, and what it waits to be told. */
export class SshConnection {
  /** The remote outpost, once it has attached. */
  instanceId: string | undefined;
  /** Why it has ended. */
  problem: string | undefined;
  readonly #closing = new AbortController();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #ended: Promise<void>;
  #version = randomUUID();
  #progress = "";
  #waiting: Waiting | undefined;

  /** It starts once `previous` has closed. */
  constructor(address: SshAddress, origin: SshOrigin, previous?: Promise<void>) {
    this.#ended = this.#run(address, origin, previous)
      .then(() => "The connection was closed.", messageOf)
      .then((problem) => {
        this.problem = problem;
        this.#waiting?.settle(null);
        this.#changed();
      });
  }

  async #run({ destination, port, identity }: SshAddress, origin: SshOrigin, previous?: Promise<void>): Promise<void> {
    const { signal } = this.#closing;
    const [{ connectRemote }] = await Promise.all([import("../deploy/ssh/remote.ts"), previous]);
    signal.throwIfAborted();
    const remote = await connectRemote({
      ...origin,
      target: { destination, port: port ?? undefined, identity: identity ?? undefined },
      signal,
      ask: (prompt) => this.#ask(prompt),
      createToken: async () => (await this.#ask()) ?? Promise.reject(new Error("The Habitat gave no token.")),
      onProgress: (text) => {
        this.#progress = text;
        this.#changed();
      },
    });
    this.instanceId = remote.instanceId;
    this.#progress = "";
    this.#changed();
    const error = signal.aborted ? undefined : await Promise.race([remote.ended, once(signal, "abort")]);
    await remote.close();
    if (error instanceof Error) throw error;
  }

  #changed(): void {
    this.#version = randomUUID();
    this.#changes.emit("change");
  }

  #ask(prompt?: Waiting["prompt"]): Promise<string | null> {
    this.#waiting?.settle(null);
    return new Promise((resolve) => {
      if (this.#closing.signal.aborted) return resolve(null);
      const settle = (answer: string | null) => {
        this.#waiting = undefined;
        this.#changed();
        resolve(answer);
      };
      this.#waiting = { id: randomUUID(), prompt, settle };
      this.#changed();
    });
  }

  /** By id, so that a late answer can never go to another question. */
  answer(questionId: string, answer: string | null): boolean {
    if (this.#waiting?.id !== questionId) return false;
    this.#waiting.settle(answer);
    return true;
  }

  #status(): SshStatus {
    const { problem, instanceId } = this;
    if (problem !== undefined) return { phase: "failed", problem };
    const doing = {
      progress: this.#progress,
      question: this.#waiting?.prompt && { ...this.#waiting.prompt, id: this.#waiting.id },
    };
    return instanceId ? { phase: "connected", instanceId, ...doing } : { phase: "connecting", ...doing };
  }

  async report(seen: string | undefined): Promise<RequestReply<"sshConnect">> {
    if (seen === this.#version) {
      await once(this.#changes, "change", { signal: AbortSignal.timeout(SSH_RENEWAL_MS) }).catch(() => {});
    }
    const tokenRequest = this.#waiting?.prompt ? undefined : this.#waiting?.id;
    return { version: this.#version, status: this.#status(), tokenRequest };
  }

  close(): Promise<void> {
    this.#closing.abort(new Error("The connection was closed."));
    this.#waiting?.settle(null);
    return this.#ended;
  }
}
