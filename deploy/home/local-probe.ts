import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, statSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { AnimaError } from "../../domain/errors.ts";
import { readConfig } from "./config-file.ts";
import type { Connection } from "./connection.ts";
import { lockHolder } from "./lock.ts";
import { privateFolder } from "./paths.ts";
import { type ProbeFiles, type ProbeReport, probeFiles } from "./probe-files.ts";

export interface LocalProbeOptions {
  home: string;
  connection: Connection;
  habitatId: string;
  /** A detached probe outlives this process; any other ends with it, however it ends. */
  detached: boolean;
  /** Flags for a probe that has to be started. */
  args?: string[];
}

export interface LocalProbe {
  instanceId: string;
  /** Absent when the probe was already running. */
  child?: ChildProcess;
}

const PATIENCE_MS = 20_000;
const MAX_LOG_BYTES = 1024 * 1024;
const attachment = z.object({ pid: z.int().optional(), instanceId: z.string().optional() });

/** Resolves once this home's probe for the Habitat is attached, starting it if need be. */
export async function ensureLocalProbe(options: LocalProbeOptions): Promise<LocalProbe> {
  const files = probeFiles(options.home, options.habitatId);
  const deadline = Date.now() + PATIENCE_MS;
  let holder: number | undefined;
  while (Date.now() < deadline) {
    holder = lockHolder(files.lock);
    if (holder === undefined) {
      const started = await start(options, files);
      if (started) return started;
    } else {
      const { pid, instanceId } = readConfig(files.attached, attachment);
      if (pid === holder && instanceId) return { instanceId };
      // It is starting, reconnecting or leaving.
      await pause(20);
    }
  }
  throw new AnimaError(
    "OUTPOST_OFFLINE",
    `This machine's probe (pid ${holder}) is running but not attached, perhaps because the Habitat's address changed. End it and try again, or see ${files.log}.`,
  );
}

/** Resolves with nothing when another process started the probe first. */
function start(
  { home, connection, detached, args = [] }: LocalProbeOptions,
  files: ProbeFiles,
): Promise<LocalProbe | undefined> {
  privateFolder(files.folder);
  const logBytes = statSync(files.log, { throwIfNoEntry: false })?.size ?? 0;
  const log = openSync(files.log, logBytes > MAX_LOG_BYTES ? "w" : "a", 0o600);
  const program = fileURLToPath(new URL("./anima-probe.js", import.meta.url));
  const child = spawn(process.execPath, [program, ...args, ...(detached ? [] : ["--with-parent"])], {
    cwd: home,
    env: { ...process.env, ANIMA_HOME: home, ANIMA_HABITAT_URL: connection.habitatUrl, ANIMA_TOKEN: connection.token },
    detached,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);

  return new Promise((resolve, reject) => {
    let problem = `See ${files.log}.`;
    const stopListening = (): void => {
      clearTimeout(timer);
      child.off("message", onReport).off("close", fail);
    };
    const fail = (): void => {
      stopListening();
      child.kill();
      reject(new AnimaError("OUTPOST_OFFLINE", `This machine's probe could not attach. ${problem}`));
    };
    const onReport = (report: ProbeReport): void => {
      if (report.type === "waiting" || report.type === "failed") {
        problem = report.problem;
        return;
      }
      stopListening();
      if (detached) {
        if (child.connected) child.disconnect();
        child.unref();
      }
      resolve(report.type === "attached" ? { instanceId: report.instanceId, child } : undefined);
    };
    const timer = setTimeout(fail, PATIENCE_MS);
    child.on("message", onReport).on("close", fail);
    child.on("error", (error) => {
      problem = error.message;
      fail();
    });
  });
}
