import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { endGroup, MARK_VARIABLE, OWN_MARK } from "../terminal/groups.ts";
import { commandEnvironment } from "../terminal/shell.ts";

export interface GitOptions {
  input?: string | Buffer;
  signal?: AbortSignal;
  env?: Record<string, string>;
  /** The most that is kept of stdout. Git still runs to its end, so `code` is its own. */
  maxBytes?: number;
}

export interface GitResult {
  /** 128 if a signal ended git. */
  code: number;
  stdout: Buffer;
  /** Its end, if it is very long. */
  stderr: string;
  cut: boolean;
}

const STDOUT_BYTES = 16 * 1024 * 1024;
const STDERR_CHARACTERS = 64 * 1024;
/** How long to read on after git's exit: what a hook started in the background may hold the pipes for ever. */
const DRAIN_MS = 500;
/** A probe that a git hook started inherits these, and they would point git at another repository than `cwd`'s. */
const LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

function environment(): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(commandEnvironment()).filter(([name]) => !LOCATION.test(name))),
    // An empty value also turns off core.askPass and SSH_ASKPASS.
    GIT_ASKPASS: "",
    GCM_INTERACTIVE: "never",
    // gpg-agent would ask for a passphrase on the terminal that the outpost was started in.
    GPG_TTY: undefined,
    // Otherwise `git status` rewrites the index, and its lock can fail the user's own git command.
    GIT_OPTIONAL_LOCKS: "0",
    [MARK_VARIABLE]: `${OWN_MARK}${randomUUID()}`,
  };
}

/** Runs git as the user would, unattended. Rejects only if it cannot start, or once an abort has ended it. */
export async function git(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const { input, signal, maxBytes = STDOUT_BYTES } = options;
  signal?.throwIfAborted();
  // A session of its own has no terminal for ssh or gpg to prompt on, and makes git and its hooks one group.
  const child = spawn("git", args, { cwd, env: { ...environment(), ...options.env }, detached: true });
  const chunks: Buffer[] = [];
  let bytes = 0;
  let stderr = "";
  child.stdout.on("data", (chunk: Buffer) => {
    if (bytes < maxBytes) chunks.push(chunk.subarray(0, maxBytes - bytes));
    bytes += chunk.length;
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_CHARACTERS);
  });
  // Git may exit without reading its input; its exit code says why.
  child.stdin.on("error", () => {}).end(input);

  let ending: Promise<void> | undefined;
  let drain: NodeJS.Timeout | undefined;
  const abort = () => {
    if (child.pid) ending = endGroup(child.pid);
  };
  signal?.addEventListener("abort", abort, { once: true });
  try {
    const code = await new Promise<number>((resolve, reject) => {
      child.on("error", (cause) => reject(new Error(`Could not run git in ${cwd}: ${cause.message}`, { cause })));
      child.on("close", (status) => resolve(status ?? 128));
      child.on("exit", (status) => {
        drain = setTimeout(() => setImmediate(resolve, status ?? 128), DRAIN_MS);
      });
    });
    await ending;
    signal?.throwIfAborted();
    return { code, stdout: Buffer.concat(chunks), stderr, cut: bytes > maxBytes };
  } finally {
    clearTimeout(drain);
    signal?.removeEventListener("abort", abort);
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
