import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { processStart } from "../../deploy/home/process-start.ts";
import { endGroup, endMarked, type GroupWatcher, MARK_VARIABLE, OWN_MARK } from "../terminal/groups.ts";
import { commandEnvironment } from "../terminal/shell.ts";
import type { Installed } from "./definitions.ts";

export interface ServerProcess {
  child: ChildProcessWithoutNullStreams;
  /** Says why it is gone. */
  exited: Promise<string>;
  /** Ends it, and all that it started. */
  end(): Promise<void>;
}

/** For the last words of a server that has gone. */
const DRAIN_MS = 50;

export function startProcess(server: Installed, cwd: string, watcher?: GroupWatcher): ServerProcess {
  const mark = OWN_MARK + randomUUID();
  const env = { ...commandEnvironment(), ...server.env, [MARK_VARIABLE]: mark };
  const child = spawn(server.program, server.command.slice(1), { cwd, env, detached: true });
  const group = child.pid === undefined ? undefined : { pgid: child.pid, leaderStart: processStart(child.pid), mark };
  if (group) watcher?.started(group);
  let stderr = "";
  const exited = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.once("exit", async (code, signal) => {
      await pause(DRAIN_MS);
      resolve(`It exited with ${signal ?? `code ${code}`}. ${stderr.trim().split("\n", 1)[0]?.slice(0, 300)}`.trim());
    });
  });
  // The exit says all that a broken pipe would.
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-4000);
  });
  async function end(): Promise<void> {
    child.stdin.destroy();
    if (group) await Promise.all([endGroup(group.pgid), endMarked(mark, [group.pgid])]);
    child.stdout.destroy();
    child.stderr.destroy();
    if (group) watcher?.ended(group);
  }
  return { child, exited, end };
}
