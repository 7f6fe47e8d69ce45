// The remote half of SSH Remote. It finds a route to the Habitat, and makes sure that a probe is attached.
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import { openSocket } from "../client/api/socket.ts";
import { readConfig, updateConfig } from "../deploy/home/config-file.ts";
import { ensureLocalProbe } from "../deploy/home/local-probe.ts";
import { acquireLock, type Lock, lockHolder } from "../deploy/home/lock.ts";
import { type ProbeFiles, probeFiles } from "../deploy/home/probe-files.ts";
import { type LinkMessage, linkRequest, tunnel } from "../deploy/ssh/link-protocol.ts";
import { hasCode, messageOf } from "../domain/errors.ts";
import { JOURNAL_FILE, readJournal } from "./journal.ts";
import { openWay, type Route, Routes } from "./routes.ts";

/** The remote's one token, and the last probe that a link started. */
const stateFile = z.object({ token: z.string().optional(), pid: z.int().optional(), build: z.string().optional() });

const PATIENCE_MS = 60_000;
const WATCH_MS = 1000;

async function waitForLock(path: string): Promise<Lock> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await pause(20)) {
    const lock = await acquireLock(path);
    if (!("heldBy" in lock)) return lock;
    if (Date.now() > deadline) throw new Error(`Another connection (pid ${lock.heldBy}) is still starting the probe.`);
  }
}

async function isAccepted(token: string, route: Route, habitatId: string): Promise<boolean> {
  const way = await openWay(route, habitatId);
  if (!way) throw new Error(`The route to the Habitat at ${route.habitatUrl} does not work.`);
  const socket = openSocket({ ...way, token });
  try {
    await socket.ready;
    return true;
  } catch (error) {
    if (hasCode(error, "UNAUTHENTICATED")) return false;
    throw error;
  } finally {
    socket.close();
  }
}

/** A probe from another pack gives way, unless that would end something it is running. */
async function retireIfIdle(pid: number, files: ProbeFiles): Promise<void> {
  const entries = [...readJournal(join(files.folder, JOURNAL_FILE)).values()];
  if (entries.some(({ kind }) => kind !== "mark")) return;
  process.kill(pid);
  const deadline = Date.now() + PATIENCE_MS;
  while (lockHolder(files.lock) === pid && Date.now() < deadline) await pause(20);
}

/** Speaks in lines that begin with `mark`, and ends when its client has gone or, with a tunnel, when the probe has. */
export async function runLink(home: string, mark: string): Promise<never> {
  const input = createInterface({ input: process.stdin }).on("close", () => process.exit(0));
  const replies = input[Symbol.asyncIterator]();
  const say = (message: LinkMessage) =>
    new Promise((sent) => process.stdout.write(`\n${mark} ${JSON.stringify(message)}\n`, sent));
  async function need<T>(type: "request" | "tunnel" | "token", schema: z.ZodType<T>): Promise<T> {
    await say({ type });
    const reply = await replies.next();
    return reply.done ? process.exit(0) : schema.parse(JSON.parse(reply.value));
  }

  try {
    const { habitatId, habitatUrl, clientId, tunnel: given } = await need("request", linkRequest);
    const direct = !given && (await openWay({ habitatUrl }, habitatId));
    const route: Route = { habitatUrl, tunnel: direct ? undefined : (given ?? (await need("tunnel", tunnel))) };
    const removeRoute = new Routes(home, habitatId).add(route, clientId);
    if (!direct) process.on("exit", removeRoute);

    const files = probeFiles(home, habitatId);
    const statePath = join(files.folder, "ssh.json");
    const lock = await waitForLock(join(files.folder, "ssh-lock"));
    const { pid, build, ...state } = readConfig(statePath, stateFile);
    if (pid && pid === lockHolder(files.lock) && build !== import.meta.dirname) await retireIfIdle(pid, files);
    let { token = "" } = state;
    // A probe that the user started here has a token of its own.
    if (token ? !(await isAccepted(token, route, habitatId)) : !lockHolder(files.lock)) {
      token = await need("token", z.string());
      updateConfig(statePath, { token });
    }
    const args = ["--login-path", "--ssh-habitat", habitatId];
    const probe = await ensureLocalProbe({ home, connection: { habitatUrl, token }, habitatId, detached: true, args });
    if (probe.child) updateConfig(statePath, { pid: probe.child.pid, build: import.meta.dirname });
    lock.release();
    await say({ type: "attached", instanceId: probe.instanceId });
    while (!direct && lockHolder(files.lock)) await pause(WATCH_MS);
    process.exit(0);
  } catch (error) {
    await say({ type: "failed", problem: messageOf(error) });
    process.exit(1);
  }
}
