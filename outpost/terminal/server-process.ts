import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { processStart } from "../../deploy/home/process-start.ts";
import { endGroup, endMarked, type GroupWatcher, MARK_VARIABLE, OWN_MARK } from "./groups.ts";

const KEPT_STDERR = 32 * 1024;
/** For the last output of a server that has gone, whose pipes something else may hold open. */
const DRAIN_MS = 200;

/** An MCP or language server, spoken to over its standard input and output, in a process group of its own. */
export class ServerProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Its signal or code in words, or the error that kept it from starting. */
  readonly exited: Promise<string | Error>;
  /** The end of what it has written there. */
  stderr = "";
  readonly #group;
  readonly #closed: Promise<unknown>;

  constructor(
    [program = "", ...args]: readonly string[],
    { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
    private readonly watcher?: GroupWatcher,
  ) {
    const mark = OWN_MARK + randomUUID();
    const child = spawn(program, args, { cwd, env: { ...env, [MARK_VARIABLE]: mark }, detached: true });
    this.child = child;
    this.exited = new Promise((resolve) => {
      child.on("error", resolve).once("exit", (code, signal) => resolve(signal ?? `code ${code}`));
    });
    this.#closed = new Promise((resolve) => child.once("close", resolve));
    this.#group = child.pid === undefined ? undefined : { pgid: child.pid, leaderStart: processStart(child.pid), mark };
    if (this.#group) watcher?.started(this.#group);
    // The exit says all that a broken pipe would. Without file descriptors to spare there are no pipes.
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe?.on("error", () => {});
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-KEPT_STDERR);
    });
  }

  drained(): Promise<unknown> {
    return Promise.race([this.#closed, pause(DRAIN_MS)]);
  }

  /** Ends it, and all that it started. */
  async end(): Promise<void> {
    const [{ stdin, stdout, stderr }, group] = [this.child, this.#group];
    stdin.end();
    if (group) await Promise.all([endGroup(group.pgid), endMarked(group.mark, [group.pgid])]);
    await this.drained();
    for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
    if (group) this.watcher?.ended(group);
  }
}
