import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { arch, hostname, platform } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { LinkError, type Socket } from "../client/api/socket.ts";
import { readConfig, writePrivateFile } from "../deploy/home/config-file.ts";
import type { Connection } from "../deploy/home/connection.ts";
import { acquireLock, type Lock } from "../deploy/home/lock.ts";
import { type ProbeFiles, probeFiles } from "../deploy/home/probe-files.ts";
import { processStart } from "../deploy/home/process-start.ts";
import { AnimaError, hasCode, messageOf } from "../domain/errors.ts";
import { type Hello, hello, OUTPOST_OPERATIONS, type OutpostMessage } from "../domain/outpost/protocol.ts";
import { Outpost } from "../outpost/outpost.ts";
import { OWN_MARK } from "../outpost/terminal/groups.ts";
import { Calls } from "./calls.ts";
import { JOURNAL_FILE, Journal, tryWriting } from "./journal.ts";
import { endLeftovers } from "./leftovers.ts";
import { SshLeases } from "./ssh.ts";

export interface StationOptions {
  connection: Connection;
  home: string;
  roots: readonly string[];
  newIdentity: boolean;
}

/** Another probe serves this home and Habitat. */
export class AlreadyRunning extends Error {}

const identityFile = hello.pick({ identity: true });
/** How long a stopping probe waits for the Habitat to take its last results; the journal keeps the rest. */
const FAREWELL_MS = 1500;

/** Only the calls of the same identity are still owed to the Habitat. */
async function settleInheritance(journal: Journal, newIdentity: boolean): Promise<void> {
  await endLeftovers(journal.inherited.values());
  for (const [key, entry] of journal.inherited) {
    if (entry.kind === "call" && !newIdentity) continue;
    journal.inherited.delete(key);
    journal.trySet(key, null);
  }
}

/** All that a probe holds for one Habitat: its lock, identity, journal and calls. It outlives connections. */
export class Station {
  readonly #bootId = randomUUID();
  readonly #calls: Calls;

  static async open(habitatId: string, { connection, home, roots, newIdentity }: StationOptions): Promise<Station> {
    const files = probeFiles(home, habitatId);
    const lock = await acquireLock(files.lock);
    if ("heldBy" in lock) {
      throw new AlreadyRunning(`A probe for this Habitat is already running from ${home} (pid ${lock.heldBy}).`);
    }
    try {
      rmSync(files.attached, { force: true });
      const identity = newIdentity ? undefined : readConfig(files.identity, identityFile).identity;
      const journal = new Journal(join(files.folder, JOURNAL_FILE));
      await settleInheritance(journal, !identity);
      const scratch = join(files.folder, "scratch");
      rmSync(scratch, { recursive: true, force: true });
      const probe = { pid: process.pid, start: processStart(process.pid) };
      journal.set(OWN_MARK, { kind: "mark", prefix: OWN_MARK, probe });
      const ssh = new SshLeases({ home, habitatId, habitatUrl: connection.habitatUrl }, roots.length > 0);
      const outpost = new Outpost({
        home,
        roots,
        scratch,
        extraRequests: ssh.requests,
        watcher: {
          started: (group) => journal.trySet(group.mark, { kind: "group", group, probe }),
          ended: (group) => journal.trySet(group.mark, null),
        },
      });
      return new Station(habitatId, files, lock, journal, outpost, ssh, identity);
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  private constructor(
    readonly habitatId: string,
    private readonly files: ProbeFiles,
    private readonly lock: Lock,
    private readonly journal: Journal,
    private readonly outpost: Outpost,
    private readonly ssh: SshLeases,
    private identity: Hello["identity"],
  ) {
    this.#calls = new Calls(outpost, journal);
  }

  /** Serves the Habitat over one connection, and rejects with the reason when that ends. */
  async attach(socket: Socket, onAttached: (instanceId: string) => void): Promise<never> {
    const greeting: Hello = {
      appId: "coding",
      identity: this.identity,
      bootId: this.#bootId,
      hostname: hostname(),
      os: `${platform()} ${arch()}`,
      running: this.#calls.running(),
    };
    const receive = ({ attach: message }: { attach: OutpostMessage }): void => {
      if (message.type === "call") this.#calls.deliver(message);
      else if (message.type === "cancel") this.#calls.cancel(message);
      else if (message.type === "request") void this.#reply(socket, message);
      else if (message.type === "welcome") {
        this.#welcomed(message);
        this.#calls.setLink(socket);
        this.ssh.setAttached(true);
        onAttached(message.instanceId);
      }
    };
    try {
      await socket.subscribe(OUTPOST_OPERATIONS.attach, { hello: greeting }, receive).done;
      throw new LinkError("The Habitat ended the attachment.");
    } catch (error) {
      if (!this.identity || !(hasCode(error, "CONFLICT") || hasCode(error, "FORBIDDEN"))) throw error;
      const advice = "If this home folder was copied from another machine, start anima-probe with --new-identity.";
      throw new AnimaError((error as AnimaError).code, `${messageOf(error)} ${advice}`);
    } finally {
      this.#calls.setLink(undefined);
      this.ssh.setAttached(false);
      rmSync(this.files.attached, { force: true });
    }
  }

  #welcomed({ instanceId, key }: { instanceId: string; key?: string }): void {
    if (key) {
      this.identity = { instanceId, key };
      writePrivateFile(this.files.identity, JSON.stringify({ identity: this.identity }));
    }
    const { attached } = this.files;
    tryWriting(attached, () => writePrivateFile(attached, JSON.stringify({ pid: process.pid, instanceId })));
  }

  async #reply(socket: Socket, { requestId, method, params }: OutpostMessage & { type: "request" }): Promise<void> {
    const reply = await this.outpost.answer(method, params);
    if (method === "forgetConversation") this.journal.purge();
    // A request lives only as long as its connection, so a reply that cannot be sent is no longer awaited.
    await socket.request(OUTPOST_OPERATIONS.reply, { requestId, reply }).catch(() => {});
  }

  async close(): Promise<void> {
    rmSync(this.files.attached, { force: true });
    const published = Promise.race([this.#calls.stop(), pause(FAREWELL_MS, undefined, { ref: false })]);
    await Promise.all([published, this.outpost.close(), this.ssh.close()]);
    this.journal.trySet(OWN_MARK, null);
    this.journal.close();
    this.lock.release();
  }
}
