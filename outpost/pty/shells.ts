import { existsSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { AnimaError } from "../../domain/errors.ts";
import type { ShellEnding, ShellRequests } from "../../domain/outpost/shells.ts";
import type { GroupWatcher } from "../terminal/groups.ts";
import { findShell } from "../terminal/shell.ts";
import { UserShell } from "./user-shell.ts";

type Handlers = {
  [M in keyof ShellRequests]: (params: ShellRequests[M]["params"]) => Promise<ShellRequests[M]["reply"]>;
};

export interface ShellsOptions {
  rootOf(workspaceRoot: string): string;
  /** What the marks of a conversation's processes start with. */
  markOf(conversationId: string): string;
  watcher: GroupWatcher | undefined;
}

/** For the readers of its last output. */
const LINGER_MS = 10_000;
/** For a Habitat that is away. */
const ENDINGS_KEPT = 1000;
/** A shell is in the log before it is here, so a request can overtake its opening. */
const OPENING_MS = 5000;

/** As a desktop's terminal starts it: on macOS, only a login shell has the user's PATH. */
function userShell(): { file: string; args: string[] } {
  const { SHELL } = process.env;
  const usable = SHELL && existsSync(SHELL) && !/\/(nologin|false)$/.test(SHELL);
  return { file: usable ? SHELL : findShell().path, args: process.platform === "darwin" ? ["-l"] : [] };
}

/** The shells that users have opened on one outpost. No tool can reach them. */
export class Shells {
  readonly #shells = new Map<string, UserShell>();
  readonly #endings = new Map<string, ShellEnding>();
  #closed = false;

  constructor(private readonly options: ShellsOptions) {}

  readonly requests: Handlers = {
    shellOpen: async ({ id, conversationId, workspaceRoot, ...look }) => {
      const { rootOf, markOf, watcher } = this.options;
      const [start, { Session }] = await Promise.all([
        import("./device.ts").then(({ loadDevice }) => loadDevice()),
        import("./session.ts"),
      ]);
      if (this.#closed || this.#endings.has(id)) throw new AnimaError("CONFLICT", "The shell was closed meanwhile.");
      const owner = { cwd: rootOf(workspaceRoot), markPrefix: markOf(conversationId), watcher };
      const shell = new UserShell(conversationId, new Session(start, { ...userShell(), env: {}, ...look, ...owner }));
      this.#shells.set(id, shell);
      void shell.ended.then((ending) => {
        this.#remember(id, ending);
        setTimeout(() => this.#shells.delete(id), LINGER_MS).unref();
      });
      return null;
    },
    shellRead: async ({ id, after }) => (await this.#get(id)).read(after),
    shellWrite: async ({ id, ...input }) => {
      (await this.#get(id)).write(input);
      return null;
    },
    shellResize: async ({ id, ...size }) => {
      (await this.#get(id)).resize(size);
      return null;
    },
    shellClose: async ({ id, by }) =>
      this.#shells.get(id)?.close({ cause: "closed", by }) ?? this.#remember(id, { cause: "closed", by }),
    shellWait: async ({ id }) => (await this.#find(id))?.wait() ?? this.#remember(id, { cause: "failed" }),
  };

  /** The first ending holds. */
  #remember(id: string, ending: ShellEnding): ShellEnding {
    const first = this.#endings.get(id) ?? ending;
    const [oldest] = this.#endings.set(id, first).keys();
    if (oldest !== undefined && this.#endings.size > ENDINGS_KEPT) this.#endings.delete(oldest);
    return first;
  }

  async #find(id: string): Promise<UserShell | undefined> {
    for (let waited = 0; waited < OPENING_MS && !this.#shells.has(id) && !this.#endings.has(id); waited += 20) {
      await pause(20);
    }
    return this.#shells.get(id);
  }

  async #get(id: string): Promise<UserShell> {
    const shell = await this.#find(id);
    if (!shell) throw new AnimaError("NOT_FOUND", "That shell is not open.");
    return shell;
  }

  async forget(conversationId: string): Promise<void> {
    const own = [...this.#shells].filter(([, shell]) => shell.conversationId === conversationId);
    await Promise.all(own.map(([, shell]) => shell.close({ cause: "discarded" })));
    for (const [id] of own) this.#shells.delete(id);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#shells.values()].map((shell) => shell.close({ cause: "stopped" })));
  }
}
