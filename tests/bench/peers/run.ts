import { spawnSync } from "node:child_process";
import { networkInterfaces } from "node:os";
import { compare } from "../steps.ts";
import { anima, openCode, pi } from "./harnesses.ts";
import { installPeers, VERSIONS } from "./install.ts";

const AS_ROOT = process.getuid() === 0 ? [] : ["--map-root-user"];
const OFFLINE = ["--net", ...AS_ROOT, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

export async function run() {
  const path = installPeers();
  // The peers are set not to call out. Where it is allowed, a network with only loopback makes sure of that.
  const online = Object.keys(networkInterfaces()).some((name) => name !== "lo");
  if (online && spawnSync("unshare", [...OFFLINE, "true"]).status === 0) {
    const again = [...OFFLINE, process.execPath, ...process.execArgv, process.argv[1], "peers"];
    process.exitCode = spawnSync("unshare", again, { stdio: "inherit" }).status;
    return;
  }
  const versions = Object.entries(VERSIONS).map((entry) => entry.join(" "));
  console.log(`  ${versions.join(", ")}. In brackets: Anima's advantage.`);
  await compare({
    Anima: anima,
    OpenCode: () => openCode(path, true),
    "OpenCode, no snapshots": () => openCode(path, false),
    pi: () => pi(path),
  });
}
