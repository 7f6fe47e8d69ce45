import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { hasCode } from "../../domain/errors.ts";

let machineBoot: string | undefined;

/**
 * A mark of when a process started, fit for a file name; `undefined` once it has ended. A pid is reused, but a pid
 * with its mark names one process for ever.
 */
export function processStart(pid: number): string | undefined {
  if (process.platform !== "linux") {
    const env = { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" };
    const { stdout } = spawnSync("ps", ["-o", "state=,lstart=", "-p", String(pid)], { encoding: "utf8", env });
    const [state, ...started] = stdout.trim().split(/\s+/);
    return !state || state.startsWith("Z") ? undefined : started.join("-").replaceAll(":", "-");
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // proc(5): the name may hold anything; after it come field 3, the state, and field 22, the start in clock ticks.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    machineBoot ??= readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim();
    return fields[0] === "Z" ? undefined : `${machineBoot}-${fields[19]}`;
  } catch (error) {
    if (hasCode(error, "ENOENT") || hasCode(error, "ESRCH")) return undefined;
    throw error;
  }
}
