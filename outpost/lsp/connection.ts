import { EventEmitter, once } from "node:events";
import { basename } from "node:path";
import { Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import type * as lsp from "vscode-languageserver-protocol";
import { createMessageConnection, ResponseError } from "vscode-languageserver-protocol/node";
import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import type { GroupWatcher } from "../terminal/groups.ts";
import { ServerProcess } from "../terminal/server-process.ts";
import { commandEnvironment } from "../terminal/shell.ts";
import { ToolError } from "../tool.ts";
import type { Installed } from "./definitions.ts";

export const uriOf = (absolute: string): string => pathToFileURL(absolute).href;

const CAPABILITIES: lsp.ClientCapabilities = {
  general: { positionEncodings: ["utf-16"] },
  window: { workDoneProgress: true },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    didChangeWatchedFiles: { dynamicRegistration: true },
    workspaceEdit: { documentChanges: true },
    symbol: { symbolKind: { valueSet: Array.from({ length: 26 }, (_, index) => (index + 1) as lsp.SymbolKind) } },
  },
  textDocument: {
    publishDiagnostics: { versionSupport: true, relatedInformation: true },
    diagnostic: { dynamicRegistration: true },
    hover: { contentFormat: ["markdown", "plaintext"] },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
  },
  experimental: { serverStatusNotification: true },
};

/** ContentModified and ServerCancelled: the same request may succeed in a moment. */
const TRY_AGAIN = [-32801, -32802];
const METHOD_NOT_FOUND = -32601;
const ATTEMPTS = 4;
/** The user's log level may hide the line that is waited for. */
const READY_LOG_MS = 20_000;

const fields = z.record(z.string(), z.unknown());
const section = (settings: unknown, name = ""): unknown =>
  name
    .split(".")
    .filter(Boolean)
    .reduce((value, key) => fields.safeParse(value).data?.[key], settings) ?? null;

async function whyGone(server: ServerProcess): Promise<string> {
  const how = await server.exited;
  if (how instanceof Error) return how.message;
  await server.drained();
  return `It exited with ${how}. ${server.stderr.slice(-4000).trim().split("\n", 1)[0]?.slice(0, 300)}`.trim();
}

/** One running server, spoken to over its standard input and output. */
export class Connection {
  capabilities: lsp.ServerCapabilities = {};
  /** Why it is gone, once it is. */
  ending: string | undefined;
  onDiagnostics: ((params: unknown) => void) | undefined;
  readonly registered = new Set<string>();
  readonly #busy = new Set<string | number>();
  readonly #news = new EventEmitter().setMaxListeners(0);
  readonly #process: ServerProcess;
  readonly #rpc: ReturnType<typeof createMessageConnection>;
  #closing: Promise<void> | undefined;

  constructor(
    readonly server: Installed,
    readonly root: string,
    watcher?: GroupWatcher,
  ) {
    const env = { ...commandEnvironment(), ...server.env };
    this.#process = new ServerProcess([server.program, ...server.command.slice(1)], { cwd: root, env }, watcher);
    const { child } = this.#process;
    void whyGone(this.#process).then((reason) => this.close(reason));
    // The library leaves a failed write as an unhandled rejection, so writes here cannot fail.
    const input = new Writable({ write: (chunk, _, done) => void child.stdin.write(chunk, () => done()) });
    this.#rpc = createMessageConnection(child.stdout, input);
    this.#rpc.onError(([error]) => void this.close(`It does not speak the protocol: ${error.message.slice(0, 200)}`));
    this.#listen();
  }

  get #folders(): lsp.WorkspaceFolder[] {
    return [{ uri: uriOf(this.root), name: basename(this.root) }];
  }

  #listen(): void {
    const rpc = this.#rpc;
    const { settings, readyLog } = this.server;
    const mark = (work: string | number, busy: boolean) => {
      this.#busy[busy ? "add" : "delete"](work);
      this.#news.emit("news");
    };
    if (readyLog) {
      mark("files", true);
      setTimeout(() => mark("files", false), READY_LOG_MS).unref();
    }
    rpc.onRequest("workspace/configuration", ({ items }: lsp.ConfigurationParams) =>
      items.map((item) => section(settings, item.section)),
    );
    rpc.onRequest("workspace/workspaceFolders", () => this.#folders);
    rpc.onRequest("workspace/applyEdit", () => ({ applied: false }));
    rpc.onRequest("client/registerCapability", ({ registrations }: lsp.RegistrationParams) => {
      for (const { method } of registrations) this.registered.add(method);
      this.#news.emit("news");
    });
    // What else a server asks of its client is an offer, or a dialogue that nobody would see.
    rpc.onRequest(() => null);
    rpc.onUnhandledProgress(({ token, value }) => {
      if (value.kind !== "report") mark(token, value.kind === "begin");
    });
    rpc.onNotification("experimental/serverStatus", (status: { quiescent: boolean }) =>
      mark("status", !status.quiescent),
    );
    rpc.onNotification("window/logMessage", ({ message }: lsp.LogMessageParams) => {
      if (readyLog?.test(message)) mark("files", false);
    });
    rpc.onNotification("textDocument/publishDiagnostics", (params) => {
      this.onDiagnostics?.(params);
      this.#news.emit("news");
    });
    rpc.listen();
  }

  async initialize(): Promise<void> {
    const result = await this.request<lsp.InitializeResult>("initialize", {
      // Servers watch it, and leave when it dies.
      processId: process.pid,
      clientInfo: { name: "Anima" },
      rootUri: uriOf(this.root),
      workspaceFolders: this.#folders,
      capabilities: CAPABILITIES,
      initializationOptions: this.server.initializationOptions,
    } satisfies lsp.InitializeParams);
    this.capabilities = result.capabilities;
    if (result.serverInfo?.name === "rust-analyzer") this.#busy.add("status");
    this.notify("initialized", {});
    this.notify("workspace/didChangeConfiguration", { settings: this.server.settings ?? {} });
  }

  notify(method: string, params: object): void {
    if (!this.ending) this.#rpc.sendNotification(method, params).catch(() => {});
  }

  async request<T = unknown>(method: string, params: object, attempt = 1): Promise<T> {
    try {
      return await this.#rpc.sendRequest<T>(method, params);
    } catch (error) {
      // Its output may have closed a moment before its exit is known.
      if (!(error instanceof ResponseError)) await this.until(() => false, 1000);
      this.#assertRunning();
      const code = error instanceof ResponseError ? error.code : 0;
      if (TRY_AGAIN.includes(code) && attempt < ATTEMPTS) {
        await this.until(() => false, 100 * attempt);
        return this.request(method, params, attempt + 1);
      }
      const why = code === METHOD_NOT_FOUND ? "does not offer this." : `refused: ${messageOf(error).slice(0, 600)}`;
      throw new ToolError(`The ${this.server.name} language server ${why}`);
    }
  }

  #assertRunning(): void {
    if (this.ending) throw new ToolError(`The ${this.server.name} language server stopped. ${this.ending}`);
  }

  /** Whether the server's messages made it true in time. */
  async until(test: () => boolean, ms: number): Promise<boolean> {
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      this.#news.emit("news");
    }, ms);
    while (!test() && !late && !this.ending) await once(this.#news, "news");
    clearTimeout(timer);
    this.#assertRunning();
    return test();
  }

  /** Whether it finished loading and indexing in time. */
  settled(ms: number): Promise<boolean> {
    return this.until(() => this.#busy.size === 0, ms);
  }

  close(reason = "It was no longer needed."): Promise<void> {
    this.ending ??= reason;
    this.#rpc.dispose();
    this.#news.emit("news");
    this.#closing ??= this.#process.end();
    return this.#closing;
  }
}
