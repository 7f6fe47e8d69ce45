import { hash } from "node:crypto";
import { isObject } from "../../domain/mcp/schema.ts";
import type { McpConsent, McpReport, McpStatus, McpSync, McpTarget } from "../../domain/mcp/types.ts";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import type { GroupWatcher } from "../terminal/groups.ts";
import { Answers } from "./answers.ts";
import { type ConfiguredServer, configuredServers } from "./config.ts";
import { prepare } from "./prepare.ts";
import type { Server } from "./server.ts";
import { aliasOf } from "./tools.ts";

const covers = (consent: McpConsent | undefined, { info }: Pick<ConfiguredServer, "info">) =>
  consent?.server === info.name && consent.definitionHash === info.definitionHash;

/** The servers of one workspace. The Habitat holds the consents, and names them in every request. */
export class McpHost {
  readonly #running = new Map<string, Server>();
  readonly #ending = new Map<string, Promise<void>>();
  readonly #answers: Answers;
  /** Changes take turns, so that a later withdrawal of consent is not overtaken by an earlier start. */
  #changes: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(
    private readonly root: string,
    private readonly home: string,
    private readonly watcher?: GroupWatcher,
  ) {
    this.#answers = new Answers(home, root);
  }

  #change<T>(work: (configured: ConfiguredServer[]) => T | Promise<T>): Promise<T> {
    const done = this.#changes.then(() => work(configuredServers(this.root, this.home).servers));
    this.#changes = done.catch(() => {});
    return done;
  }

  #unanswered(server: ConfiguredServer): string | undefined {
    const answers = this.#answers.of(server);
    const missing = server.questions.filter(({ id }) => !answers.has(id)).map(({ id }) => id);
    return missing.length > 0 ? `Trust it again with an answer for: ${missing.join(", ")}.` : undefined;
  }

  async #ensure(configured: ConfiguredServer): Promise<Server | undefined> {
    const { info, launch } = configured;
    if (this.#running.get(info.name)?.info.definitionHash !== info.definitionHash) this.#stop(info.name);
    const running = this.#running.get(info.name);
    if (running || info.problem || this.#unanswered(configured)) return running;
    // This loads the SDK.
    const { Server } = await import("./server.ts");
    if (this.#closed) return undefined;
    const prepared = () => prepare(launch, this.root, this.home, this.#answers.of(configured));
    const server = new Server(info, prepared, this.#ending.get(info.name) ?? Promise.resolve(), this.watcher);
    this.#running.set(info.name, server);
    return server;
  }

  #stop(name: string): void {
    const server = this.#running.get(name);
    if (server) this.#ending.set(name, server.close());
    this.#running.delete(name);
  }

  async sync({ consents, patient, restart, known }: McpSync): Promise<McpReport | null> {
    const isTrusted = (server: ConfiguredServer) => consents.some((consent) => covers(consent, server));
    const waits: unknown[] = [];
    const configured = await this.#change(async (configured) => {
      const wanted = configured.filter((server) => isTrusted(server) && !server.info.problem);
      for (const name of this.#running.keys()) if (!wanted.some(({ info }) => info.name === name)) this.#stop(name);
      for (const each of wanted) {
        const afresh = restart && covers(restart, each);
        if (afresh) {
          this.#answers.add(each, restart.inputs);
          this.#stop(each.info.name);
        }
        const server = await this.#ensure(each);
        // Looking at the state is no reason to try a failed server again.
        const started = (afresh || patient) && server?.start();
        waits.push(afresh ? started : patient && server?.awaited);
      }
      return configured;
    });
    await Promise.all(waits);
    const names = configured.map(({ info }) => info.name);
    const servers = configured.map((server) => this.#status(server, isTrusted(server), names));
    const fingerprint = hash("sha256", JSON.stringify(servers));
    return fingerprint === known ? null : { fingerprint, servers };
  }

  #status(configured: ConfiguredServer, trusted: boolean, names: string[]): McpStatus {
    const { name, transport, path: source, summary, definitionHash, problem } = configured.info;
    const inputs = configured.questions.map(({ id, description, password }) => ({ id, description, password }));
    const base = { name, transport, source, summary, definitionHash, inputs, dropped: [] };
    const blocked = problem ?? (trusted ? this.#unanswered(configured) : undefined);
    if (blocked) return { ...base, state: "BLOCKED", error: blocked };
    const server = this.#running.get(name);
    if (!trusted || server?.info.definitionHash !== definitionHash) return { ...base, state: "UNTRUSTED" };
    const { state, error, list } = server;
    const own = list?.tools.map(({ tool }) => tool) ?? [];
    const tools = list?.tools.map((each) => ({ name: aliasOf(name, each.tool, names, own), ...each }));
    return { ...base, state, error, tools, dropped: list?.dropped ?? [] };
  }

  /** The Habitat has checked the consent. After a restart of the probe, this is what starts the server. */
  async call(target: McpTarget, args: unknown, signal: AbortSignal): Promise<ToolResult> {
    const server = await this.#change((configured) => {
      const current = configured.find((each) => covers(target, each));
      return current && this.#ensure(current);
    });
    if (server) return server.call(target.tool, isObject(args) ? args : {}, signal);
    return failure(`Not run: the MCP server "${target.server}" has changed or cannot start. See project_mcp_status.`);
  }

  /** Ends the servers that are no longer defined as they were when they started. */
  prune(): Promise<void> {
    return this.#change((configured) => {
      for (const [server, { info }] of this.#running) {
        if (!configured.some((each) => covers({ server, definitionHash: info.definitionHash }, each)))
          this.#stop(server);
      }
    });
  }

  /** Ends the server, and forgets its inputs. */
  async forget(name: string): Promise<void> {
    await this.#change(() => {
      this.#stop(name);
      this.#answers.forget(name);
    });
    await this.#ending.get(name);
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const name of this.#running.keys()) this.#stop(name);
    await Promise.all(this.#ending.values());
  }
}
