import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { KAFKA_VERSION } from "../services/kafka-jars.ts";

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

/** Given in place of a program's path, it means: use the image. */
export const CONTAINER = "container";

export const IMAGES = { postgres: "postgres:17-alpine", kafka: `apache/kafka:${KAFKA_VERSION}` };

/**
 * A container that publishes `ports` under the same numbers, on loopback only, and keeps them when it restarts.
 * `ready` resolves once the server answers.
 */
export async function startContainer(image, ports, configure, ready) {
  const { GenericContainer, getContainerRuntimeClient, Wait } = await import("testcontainers");
  class OnLoopback extends GenericContainer {
    async beforeContainerCreated() {
      this.hostConfig.PortBindings = Object.fromEntries(
        ports.map((port) => [`${port}/tcp`, [{ HostIp: "127.0.0.1", HostPort: `${port}` }]]),
      );
    }
  }
  // The reaper is one more image to download, and listens on every interface.
  process.env.TESTCONTAINERS_RYUK_DISABLED = "true";
  const started = await configure(new OnLoopback(image))
    .withExposedPorts(...ports)
    .withWaitStrategy(Wait.forListeningPorts())
    .start();
  const container = (await getContainerRuntimeClient()).container.getById(started.getId());
  await ready();
  return {
    start: () => container.start().then(ready),
    stop: (signal) => container.kill({ signal }).then(() => container.wait()),
    close: () => started.stop(),
  };
}
