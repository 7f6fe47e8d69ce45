import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import { processStart } from "../../deploy/home/process-start.ts";

/** Set in every command, to recognise its processes once the shell that led them has gone. */
export const MARK_VARIABLE = "AGENT_COMMAND_ID";

export const processGroup = z.object({ pgid: z.int().min(2), leaderStart: z.string().optional(), mark: z.string() });
export type ProcessGroup = z.infer<typeof processGroup>;

/** Told of every process group, so that a later probe can end those that this one leaves. */
export interface GroupWatcher {
  started(group: ProcessGroup): void;
  ended(group: ProcessGroup): void;
}

const GRACE_MS = 1000;

/** Whether there was anything left to signal. */
export function signalGroup(pgid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pgid, signal);
  } catch {
    return false;
  }
}

export async function endGroup(pgid: number): Promise<void> {
  if (!signalGroup(pgid, "SIGTERM")) return;
  for (let waited = 0; waited < GRACE_MS; waited += 20) {
    await pause(20);
    if (!signalGroup(pgid, 0)) return;
  }
  signalGroup(pgid, "SIGKILL");
}

function hasMarkedMember({ pgid, mark }: ProcessGroup): boolean {
  const setting = `${MARK_VARIABLE}=${mark}`;
  if (process.platform !== "linux") {
    const { stdout } = spawnSync("ps", ["-Eww", "-o", "command=", "-g", String(pgid)], { encoding: "utf8" });
    return stdout.includes(setting);
  }
  return readdirSync("/proc").some((pid) => {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
      const group = stat.slice(stat.lastIndexOf(")") + 2).split(" ")[2];
      return group === String(pgid) && readFileSync(`/proc/${pid}/environ`, "latin1").includes(setting);
    } catch {
      // Not a process, or one that has just ended.
      return false;
    }
  });
}

/** Ends a group recorded by an earlier process, unless its number now belongs to something else. */
export async function endAbandonedGroup(group: ProcessGroup): Promise<void> {
  if (!signalGroup(group.pgid, 0)) return;
  const sameLeader = group.leaderStart !== undefined && processStart(group.pgid) === group.leaderStart;
  if (sameLeader || hasMarkedMember(group)) await endGroup(group.pgid);
}
