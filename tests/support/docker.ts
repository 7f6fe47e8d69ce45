import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** The sockets that testcontainers tries. An engine on another machine does not count: tests stay on loopback. */
function sockets() {
  const { DOCKER_HOST, XDG_RUNTIME_DIR } = process.env;
  if (DOCKER_HOST) return DOCKER_HOST.startsWith("unix://") ? [DOCKER_HOST.slice("unix://".length)] : [];
  return [
    "/var/run/docker.sock",
    ...(XDG_RUNTIME_DIR ? [join(XDG_RUNTIME_DIR, "docker.sock")] : []),
    join(homedir(), ".docker/run/docker.sock"),
    join(homedir(), ".docker/desktop/docker.sock"),
  ];
}

function answers(socket, image) {
  const args = ["--host", `unix://${socket}`, ...(image ? ["image", "inspect", image] : ["version"])];
  return spawnSync("docker", args, { stdio: "ignore", timeout: 5000 }).status === 0;
}

/** Whether a local Docker engine answers and, since tests download nothing, already holds `image`. */
export const hasDocker = (image?: string): boolean =>
  sockets().some((socket) => statSync(socket, { throwIfNoEntry: false })?.isSocket() && answers(socket, image));
