import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import { processStart } from "../../deploy/home/process-start.ts";

/** Set in every command, to recognise its processes once the shell that led them has gone. */
export const MARK_VARIABLE = "AGENT_COMMAND_ID";
/** The start of every mark that this process gives. */
export const OWN_MARK = `${randomUUID()}/`;

export const processGroup = z.object({ pgid: z.int().min(2), leaderStart: z.string().optional(), mark: z.string() });
export type ProcessGroup = z.infer<typeof processGroup>;

/** Told of every process group, so that a later probe can end those that this one leaves. */
export interface GroupWatcher {
  started(group: ProcessGroup): void;
  ended(group: ProcessGroup): void;
}

const GRACE_MS = 1000;

export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** Whether there was anything left to signal. */
export const signalGroup = (pgid: number, signal: NodeJS.Signals | 0): boolean => signalProcess(-pgid, signal);

/** TERM, and KILL for whatever outlasts the grace. `signal` says whether it found anything. */
async function escalate(signal: (name: NodeJS.Signals | 0) => boolean): Promise<void> {
  if (!signal("SIGTERM")) return;
  for (let waited = 0; waited < GRACE_MS; waited += 20) {
    await pause(20);
    if (!signal(0)) return;
  }
  signal("SIGKILL");
}

export const endGroup = (pgid: number): Promise<void> => escalate((name) => signalGroup(pgid, name));

/** The process's group, if it carries a mark that starts with `prefix`. */
function groupIfMarked(pid: string, prefix: string): number | undefined {
  try {
    if (!`\0${readFileSync(`/proc/${pid}/environ`, "latin1")}`.includes(`\0${MARK_VARIABLE}=${prefix}`)) return;
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[2]);
  } catch {
    // Another user's process, or one that has just ended.
    return undefined;
  }
}

function markedProcesses(prefix: string): { pid: string; pgid: number }[] {
  if (process.platform !== "linux") return [];
  return readdirSync("/proc").flatMap((pid) => {
    // A probe that one of its predecessor's commands started carries that mark itself.
    const pgid = /^\d+$/.test(pid) && Number(pid) !== process.pid ? groupIfMarked(pid, prefix) : undefined;
    return pgid === undefined ? [] : [{ pid, pgid }];
  });
}

/**
 * Ends the processes whose mark starts with `prefix`, wherever `setsid` has taken them. Those in the `spared` groups
 * are being ended already, and many programs skip their clean-up on a second TERM.
 */
export function endMarked(prefix: string, spared: readonly number[] = []): Promise<void> {
  let pids: string[] = [];
  return escalate((name) => {
    if (name === 0) return pids.some((pid) => groupIfMarked(pid, prefix) !== undefined);
    pids = markedProcesses(prefix).flatMap(({ pid, pgid }) => (spared.includes(pgid) ? [] : [pid]));
    for (const pid of pids) signalProcess(Number(pid), name);
    return pids.length > 0;
  });
}

function hasMarkedMember({ pgid, mark }: ProcessGroup): boolean {
  if (process.platform === "linux") return markedProcesses(mark).some((found) => found.pgid === pgid);
  const { stdout } = spawnSync("ps", ["-Eww", "-o", "command=", "-g", String(pgid)], { encoding: "utf8" });
  return stdout.includes(`${MARK_VARIABLE}=${mark}`);
}

/** Ends a group recorded by an earlier process, unless its number now belongs to something else. */
export async function endAbandonedGroup(group: ProcessGroup): Promise<void> {
  if (!signalGroup(group.pgid, 0)) return;
  const sameLeader = group.leaderStart !== undefined && processStart(group.pgid) === group.leaderStart;
  if (sameLeader || hasMarkedMember(group)) await endGroup(group.pgid);
}
