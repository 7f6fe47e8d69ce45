import { z } from "zod";
import { AnimaError, messageOf } from "../domain/errors.ts";
import type { Reply, RequestMethod, RequestParams, RequestReply, ToolCall } from "../domain/outpost/protocol.ts";
import type { SshRequests } from "../domain/outpost/ssh.ts";
import { BROWSING_TOOLS, findTool } from "../domain/tools/catalogue.ts";
import { parseInput } from "../domain/tools/contract.ts";
import { LSP_TOOLS } from "../domain/tools/lsp.ts";
import { capOutput, failure, type ToolResult } from "../domain/tools/result.ts";
import { repositoryTop } from "./files/ignores.ts";
import { fileTools } from "./files/index.ts";
import { gitRequests, stopGitActions } from "./git/requests.ts";
import { LanguageHost } from "./lsp/host.ts";
import type { McpHost } from "./mcp/host.ts";
import { Projects } from "./project/projects.ts";
import { Shells } from "./pty/shells.ts";
import { entryAt, isWithin } from "./sandbox.ts";
import type { GroupWatcher } from "./terminal/groups.ts";
import { Terminal } from "./terminal/terminal.ts";
import { ApprovalNeeded, type ToolContext } from "./tool.ts";
import { realFolder, workspaceRoot } from "./workspace.ts";

export interface OutpostOptions {
  /** Anima's own folder, which must exist. */
  home: string;
  /** Where workspaces may be; anywhere, when empty. */
  roots: readonly string[];
  /** A folder for this outpost's short-lived files. */
  scratch: string;
  watcher?: GroupWatcher;
  extraRequests?: ExtraRequests;
}

type Invocation = Omit<ToolCall, "conversationId" | "callId"> & { conversationId?: string };
type Controls = Pick<ToolContext, "signal" | "onOutput">;
/** The input has been parsed by the contract of the same name. */
type AnyRun = (input: never, context: ToolContext) => Promise<ToolResult>;
type RequestHandlers = { [M in RequestMethod]: (params: RequestParams<M>) => Promise<RequestReply<M>> };
/** The requests that the program around an outpost answers. */
export type ExtraRequests = Pick<RequestHandlers, keyof SshRequests>;

const EXEC_TIMEOUT_MS = 60_000;
const watching = z.object({ action: z.enum(["list", "log", "wait"]) });

/** Whether a call changes nothing, so that it may be repeated. */
export const isReadOnly = ({ name, args }: Pick<ToolCall, "name" | "args">): boolean =>
  findTool(name)?.effect === "read" || (name === "terminal_process" && watching.safeParse(args).success);

const presentable = (result: ToolResult): ToolResult => ({ ...result, output: capOutput(result.output) });

/** Runs tool calls and answers requests, for any number of workspaces. */
export class Outpost {
  readonly #home: string;
  readonly #roots: readonly string[];
  readonly #terminal: Terminal;
  readonly #projects: Projects;
  readonly #languages: LanguageHost;
  readonly #tools: ReadonlyMap<string, AnyRun>;
  readonly #watcher: GroupWatcher | undefined;
  readonly #mcpHosts = new Map<string, McpHost>();

  readonly #shells = new Shells({
    rootOf: (root) => workspaceRoot(root, this.#home, this.#roots),
    markOf: (conversationId) => this.#terminal.markOf(conversationId),
    watcher: { started: (group) => this.#watcher?.started(group), ended: (group) => this.#watcher?.ended(group) },
  });

  readonly #requests: Omit<RequestHandlers, keyof ExtraRequests> & Partial<ExtraRequests> = {
    ...gitRequests((root) => ({ root: workspaceRoot(root, this.#home, this.#roots), home: this.#home })),
    ...this.#shells.requests,
    forgetConversation: async ({ conversationId }) => {
      await this.#shells.forget(conversationId);
      return this.#terminal.forget(conversationId).then(() => null);
    },
    openWorkspace: async (params) => {
      const root = workspaceRoot(params.root, this.#home, this.#roots);
      return { root, isGitRepository: repositoryTop(root) !== undefined, shell: this.#terminal.shell.name };
    },
    projectContext: async (params) => {
      const root = workspaceRoot(params.workspaceRoot, this.#home, this.#roots);
      const context = await this.#projects.context(root, params.known, this.#checkout(params.checkout));
      // A conversation that knows of no server never asks about them.
      if (context) await this.#mcpHosts.get(root)?.prune();
      return context;
    },
    projectAsset: async (params) =>
      this.#projects.asset(workspaceRoot(params.workspaceRoot, this.#home, this.#roots), params.kind, params.name),
    stageBytes: async (params) => (await import("./files/revert.ts")).stageBytes(params),
    revertFiles: async (params) => {
      const root = workspaceRoot(params.workspaceRoot, this.#home, this.#roots);
      return (await import("./files/revert.ts")).revertFiles({ root, home: this.#home }, params);
    },
    pinProjectKey: async (params) => {
      const place = { root: workspaceRoot(params.workspaceRoot, this.#home, this.#roots), home: this.#home };
      return (await import("./project/identity.ts")).pinKey(place, params.stableKey, params.displayName);
    },
    createWorktree: async ({ workspaceRoot }) =>
      (await import("./git/worktrees.ts")).createWorktree({ home: this.#home, roots: this.#roots }, workspaceRoot),
    worktreeLosses: async ({ worktree }) =>
      (await import("./git/worktrees.ts")).worktreeLosses({ home: this.#home, roots: this.#roots }, worktree),
    removeWorktree: async (params) =>
      (await import("./git/worktrees.ts")).removeWorktree({ home: this.#home, roots: this.#roots }, params, () =>
        this.#vacate(params.worktree.path, params.conversationIds),
      ),
    mcpSync: async (params) => (await this.#mcp(params.workspaceRoot)).sync(params),
    mcpForget: async ({ workspaceRoot, server }) => (await this.#mcp(workspaceRoot)).forget(server).then(() => null),
    listFolders: async ({ path }) => (await import("./folders.ts")).listFolders(path, this.#home, this.#roots),
    exec: async ({ workspaceRoot, name, args, mode }) => {
      if (!BROWSING_TOOLS.has(name)) throw new AnimaError("FORBIDDEN", `${name} is not a tool for browsing.`);
      const controls = { signal: AbortSignal.timeout(EXEC_TIMEOUT_MS), onOutput() {} };
      const result = await this.run({ workspaceRoot, name, args, mode, approved: [] }, controls);
      return result.needsApproval ? failure(result.output) : result;
    },
  };

  constructor({ home, roots, scratch, watcher, extraRequests }: OutpostOptions) {
    Object.assign(this.#requests, extraRequests);
    this.#home = realFolder(home);
    this.#roots = roots.map(realFolder);
    this.#watcher = watcher;
    this.#terminal = new Terminal(scratch, watcher);
    this.#projects = new Projects(this.#home);
    this.#languages = new LanguageHost(watcher);
    this.#tools = new Map(
      Object.entries<AnyRun>({
        ...fileTools,
        ...Object.fromEntries<AnyRun>(
          LSP_TOOLS.map(({ name }) => [name, (input, context) => this.#languages.call(name, input, context)]),
        ),
        project_context: (_, context) => this.#projects.describe(context),
        terminal_run: this.#terminal.run,
        terminal_process: this.#terminal.process,
        web_fetch: async (input, context) => (await import("./web/fetch.ts")).fetchPage(input, context),
      }),
    );
  }

  /** A worktree outlives the checkout that it was made from. */
  #checkout(given: string | undefined): string | undefined {
    return given && entryAt(given) && workspaceRoot(given, this.#home, this.#roots);
  }

  /** Ends what runs in a folder that is about to go. */
  async #vacate(folder: string, conversationIds: string[]): Promise<void> {
    await Promise.all(conversationIds.map((conversationId) => this.#requests.forgetConversation({ conversationId })));
    await this.#languages.vacate(folder);
    for (const [root, host] of this.#mcpHosts) {
      if (isWithin(folder, root) && this.#mcpHosts.delete(root)) await host.close();
    }
  }

  async #mcp(workspace: string): Promise<McpHost> {
    const { McpHost } = await import("./mcp/host.ts");
    // A workspace that has been removed may still have servers to end.
    const root = this.#mcpHosts.has(workspace) ? workspace : workspaceRoot(workspace, this.#home, this.#roots);
    return this.#mcpHosts.getOrInsertComputed(root, () => new McpHost(root, this.#home, this.#watcher));
  }

  /** Never rejects: whatever goes wrong is a result that the model can read. */
  async run(call: Invocation, controls: Controls): Promise<ToolResult> {
    try {
      return presentable(await this.#dispatch(call, controls));
    } catch (error) {
      const reason = controls.signal.aborted ? "Stopped before it finished." : messageOf(error);
      const result = presentable(failure(reason));
      if (!(error instanceof ApprovalNeeded) || controls.signal.aborted) return result;
      return { ...result, needsApproval: { reason: result.output, subject: error.subject, grants: error.grants } };
    }
  }

  async #dispatch(call: Invocation, controls: Controls): Promise<ToolResult> {
    const { name, mode, approved, permits, conversationId } = call;
    if (call.mcp) return (await this.#mcp(call.workspaceRoot)).call(call.mcp, call.args, controls.signal);
    const contract = findTool(name);
    const run = this.#tools.get(name);
    if (!contract || !run) return failure(`This outpost has no tool named ${name}.`);
    const parsed = parseInput(contract, call.args);
    if (!parsed.ok) return failure(parsed.problem);
    // Which commands only read is for the Habitat to judge.
    if (mode === "plan" && contract.effect === "edit")
      return failure(`${name} is not allowed in plan mode, which only reads.`);
    const root = workspaceRoot(call.workspaceRoot, this.#home, this.#roots);
    controls.signal.throwIfAborted();
    const context = { root, home: this.#home, mode, approved, permits, conversationId, ...controls };
    const bare = await run(parsed.input as never, context);
    const result = bare.edits && permits ? await this.#languages.withDiagnostics(bare, context) : bare;
    const read = name === "file_read" ? (parsed.input as { path: string }).path : undefined;
    if (!result.ok || conversationId === undefined || (read === undefined && !result.edits)) return result;
    return this.#projects.withRules(result, context, read, call.knownRules);
  }

  /** Never rejects. */
  async answer(method: RequestMethod, params: unknown): Promise<Reply> {
    try {
      const handle = Object.hasOwn(this.#requests, method) && this.#requests[method];
      if (!handle) {
        throw new AnimaError("BAD_INPUT", `This outpost does not know "${method}". Update anima-probe on it.`);
      }
      return { ok: true, value: await handle(params as never) };
    } catch (error) {
      return { ok: false, code: error instanceof AnimaError ? error.code : "BAD_INPUT", message: messageOf(error) };
    }
  }

  /** Ends every process that a tool started. */
  async close(): Promise<void> {
    await Promise.all([
      stopGitActions(),
      this.#shells.close(),
      this.#terminal.close(),
      this.#languages.close(),
      ...[...this.#mcpHosts.values()].map((host) => host.close()),
    ]);
  }
}
