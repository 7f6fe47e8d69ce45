import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lockHolder } from "../../deploy/home/lock.ts";
import { processStart } from "../../deploy/home/process-start.ts";
import { binary } from "./build.ts";

/** Nothing of the developer's environment reaches the product but PATH. */
export const cleanEnv = (home, extra = {}) => ({
  PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
  HOME: home,
  LANG: "C.UTF-8",
  // PATH has the language servers of node_modules, and perhaps the developer's own.
  ANIMA_LANGUAGE_SERVERS: "off",
  ...extra,
});

/** Starts one of Anima's binaries. `wrap` is a command to run it under, such as `prlimit`. */
export function launch(name, args, { env, cwd, input, wrap = [], command = [process.execPath, binary(name)] }) {
  const [program, ...rest] = [...wrap, ...command, ...args];
  const child = spawn(program, rest, { env, cwd });
  const changes = new EventEmitter().setMaxListeners(0);
  const running = { pid: child.pid, child, stdout: "", stderr: "", code: undefined };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      running[stream] += text;
      changes.emit("change");
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const exited = once(child, "close").then(([code, signal]) => {
    running.code = code ?? signal;
    changes.emit("change");
    return running;
  });
  return Object.assign(running, {
    exited,
    /** The first match in its output, past or future. */
    async printed(pattern) {
      for (;;) {
        const match = pattern.exec(running.stdout) ?? pattern.exec(running.stderr);
        if (match) return match;
        if (running.code !== undefined) {
          throw new Error(`${name} exited with ${running.code} before ${pattern}:\n${running.stdout}${running.stderr}`);
        }
        await once(changes, "change");
      }
    },
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  });
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The pids of the probes that run from this `ANIMA_HOME`. */
export function probesOf(home) {
  const probes = join(home, "probes");
  return (existsSync(probes) ? readdirSync(probes) : []).flatMap((id) => lockHolder(join(probes, id, "lock")) ?? []);
}

export async function stopProbes(home) {
  for (const pid of probesOf(home)) {
    try {
      process.kill(pid);
    } catch {
      // It was already leaving.
    }
    while (processStart(pid)) await sleep(10);
  }
}
