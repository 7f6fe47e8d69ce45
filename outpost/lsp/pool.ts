import type { LanguageConfig } from "../../deploy/home/language-servers.ts";
import { LIMITS } from "../../domain/limits.ts";
import { isWithin } from "../sandbox.ts";
import type { GroupWatcher } from "../terminal/groups.ts";
import { ApprovalNeeded, type ToolContext, ToolError } from "../tool.ts";
import { commandLine, judgeServer } from "./consent.ts";
import type { Installed } from "./definitions.ts";
import { Runner } from "./runner.ts";

const MENTIONS = 1000;

export class Refused extends ToolError {}

/** The servers of all workspaces. One that was started for somebody else needs the same consent as a new one. */
export class Pool {
  /** The least recently used comes first. */
  readonly #held = new Map<string, { runner: Runner; idle: NodeJS.Timeout }>();
  readonly #ending = new Set<Promise<void>>();
  readonly #mentioned = new Set<string>();
  #closed = false;

  constructor(private readonly watcher?: GroupWatcher) {}

  /** Throws `Refused` or `ApprovalNeeded` without consent. */
  runner(server: Installed, context: ToolContext, config: LanguageConfig): Runner {
    if (this.#closed) throw new Refused("The outpost is shutting down.");
    const { root, home, conversationId, approved } = context;
    const key = JSON.stringify([root, server.name]);
    const old = this.#held.get(key)?.runner;
    if (old && JSON.stringify(old.server) !== JSON.stringify(server)) this.#stop(key);
    const runner = this.#held.get(key)?.runner ?? new Runner(server, { root, home }, this.watcher);

    const judgement = judgeServer(server, context);
    if (judgement.verdict === "deny") throw new Refused(judgement.reason);
    if (judgement.verdict === "ask" && !runner.approvedIn.has(conversationId)) {
      const line = commandLine(server);
      const reason = `Run the language server \`${line}\` until it is idle. It can run the repository's code.`;
      if (!approved.includes(line)) throw new ApprovalNeeded(reason, line, judgement.grants);
      runner.approvedIn.add(conversationId);
    }

    clearTimeout(this.#held.get(key)?.idle);
    this.#held.delete(key);
    const spare = [...this.#held].find(([, other]) => other.runner.jobs === 0);
    if (spare && this.#held.size >= LIMITS.languageServers) this.#stop(spare[0]);
    const expire = () => (runner.jobs > 0 ? idle.refresh() : this.#stop(key));
    const idle: NodeJS.Timeout = setTimeout(expire, config.languageServerIdleSeconds * 1000).unref();
    this.#held.set(key, { runner, idle });
    return runner;
  }

  /** True once for each server and conversation. */
  firstMention({ name }: Installed, { conversationId }: ToolContext): boolean {
    const key = JSON.stringify([conversationId, name]);
    if (this.#mentioned.has(key)) return false;
    if (this.#mentioned.size === MENTIONS) this.#mentioned.clear();
    this.#mentioned.add(key);
    return true;
  }

  #stop(key: string): void {
    const held = this.#held.get(key);
    if (!held) return;
    this.#held.delete(key);
    clearTimeout(held.idle);
    const ending = held.runner.close().finally(() => this.#ending.delete(ending));
    this.#ending.add(ending);
  }

  async vacate(folder: string): Promise<void> {
    for (const [key, { runner }] of this.#held) if (isWithin(folder, runner.place.root)) this.#stop(key);
    await Promise.all(this.#ending);
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const key of this.#held.keys()) this.#stop(key);
    await Promise.all(this.#ending);
  }
}
