import { resolve } from "node:path";
import { z } from "zod";
import { parser } from "../deploy/home/cli.ts";
import { readConfig } from "../deploy/home/config-file.ts";
import { configPath, readConnection } from "../deploy/home/connection.ts";
import { animaHome } from "../deploy/home/paths.ts";
import type { ProbeReport } from "../deploy/home/probe-files.ts";
import { messageOf } from "../domain/errors.ts";
import { plainText } from "../domain/text.ts";
import { loginPath } from "../outpost/terminal/shell.ts";
import { expandHome, realFolder } from "../outpost/workspace.ts";
import { type ProbeOptions, runProbe } from "./probe.ts";
import { AlreadyRunning } from "./station.ts";

const flags = parser("anima-probe")
  .usage(
    "$0 [options]\n\nRuns an Anima Habitat's tool calls on this machine. The token comes from ANIMA_TOKEN or probe.json.",
  )
  .options({
    "habitat-url": { type: "string", requiresArg: true, describe: "The Habitat's address" },
    root: { type: "string", array: true, requiresArg: true, describe: "Allow workspaces only here (repeatable)" },
    "new-identity": { type: "boolean", default: false, describe: "Attach as a new outpost, as a copied home must" },
    "login-path": { type: "boolean", default: false, describe: "Take PATH from the login shell, once" },
    "ssh-link": { type: "string", hidden: true },
    "ssh-habitat": { type: "string", requiresArg: true, hidden: true },
    "with-parent": { type: "boolean", default: false, hidden: true },
  })
  .parseSync();

const probeConfig = z.looseObject({
  roots: z.array(z.string().min(1)).default([]),
  lingerSeconds: z.number().positive().default(600),
});

if (flags.sshLink) await (await import("./remote-link.ts")).runLink(animaHome(), flags.sshLink);

/** To the program that started this one, if it listens. */
const report = (message: ProbeReport): Promise<unknown> =>
  new Promise((sent) => (process.connected && process.send ? process.send(message, sent) : sent(undefined)));

const stop = new AbortController();
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => stop.abort());
if (flags.withParent) {
  process.on("disconnect", () => stop.abort());
  if (!process.connected) stop.abort();
}
// A closed terminal must not crash the probe before it has ended its commands.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  const home = animaHome();
  const connection = readConnection(home, "probe", flags.habitatUrl);
  const roots =
    flags.root?.map((root) => resolve(expandHome(root))) ?? readConfig(configPath(home, "probe"), probeConfig).roots;
  if (flags.loginPath) {
    const path = loginPath();
    if (path) process.env.PATH = path;
    else console.error("The login shell gave no PATH, so the present one stays.");
  }
  let follow: ProbeOptions["follow"];
  if (flags.sshHabitat) {
    const routes = new (await import("./routes.ts")).Routes(home, flags.sshHabitat);
    const { lingerSeconds } = readConfig(configPath(home, "probe"), probeConfig);
    follow = (serve, signal) => routes.follow(serve, lingerSeconds * 1000, signal);
  }
  await runProbe({
    follow,
    home,
    connection,
    roots: roots.map(realFolder),
    newIdentity: flags.newIdentity,
    signal: stop.signal,
    onAttached(instanceId) {
      console.log(`attached as ${plainText(instanceId)}`);
      void report({ type: "attached", instanceId });
    },
    onProblem(problem) {
      console.error(`${plainText(problem)} Trying again.`);
      void report({ type: "waiting", problem });
    },
  });
  process.exit(0);
} catch (error) {
  console.error(plainText(messageOf(error)));
  await report({ type: error instanceof AlreadyRunning ? "redundant" : "failed", problem: messageOf(error) });
  process.exit(1);
}
