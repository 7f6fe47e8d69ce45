import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_PORT } from "../../deploy/home/connection.ts";
import { animaHome } from "../../deploy/home/paths.ts";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import manifest from "../../package.json" with { type: "json" };
import { type Habitat, openHabitat } from "../habitat.ts";
import { logActivity } from "../observability/activity.ts";
import { createLogger, failureReporter, withoutSecrets } from "../observability/logger.ts";
import { type Server, startServer } from "../server/server.ts";

const STOP_PATIENCE_MS = 10_000;
const MAX_DRAIN_SECONDS = 300;

/** How long a stopping node stays at work while unready, for a load balancer to notice. */
function drainMs(): number {
  const seconds = Number(process.env.ANIMA_DRAIN_SECONDS ?? 0);
  if (seconds >= 0 && seconds <= MAX_DRAIN_SECONDS) return seconds * 1000;
  throw new AnimaError("BAD_INPUT", `ANIMA_DRAIN_SECONDS is a number from 0 to ${MAX_DRAIN_SECONDS}.`);
}

interface Flags {
  port?: number;
  host?: string;
  /** The workspace of `anima up`, whose output is for a person. */
  dir?: string;
}

export async function serve(flags: Flags): Promise<{ habitat: Habitat; server: Server }> {
  const logger = createLogger(
    flags.dir ? { format: "text", level: "warn" } : { format: process.stderr.isTTY ? "text" : "json", level: "info" },
  );
  const drain = drainMs();
  const habitat = await openHabitat(animaHome(), failureReporter(logger));
  logActivity(habitat.log, logger);
  const { host = "127.0.0.1", port = DEFAULT_PORT } = habitat.config();
  const server = await startServer(habitat, { host: flags.host ?? host, port: flags.port ?? port });
  void new Promise((stop) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  })
    .then(async (signal) => {
      server.drain();
      logger.info({ signal }, "Habitat stopping");
      await sleep(drain);
      const late = sleep(STOP_PATIENCE_MS).then(() => {
        throw new AnimaError("CONFLICT", `It took over ${STOP_PATIENCE_MS / 1000} s. Open turns will be resumed.`);
      });
      await Promise.race([server.close(), late]);
      logger.info("Habitat stopped");
      process.exit(0);
    })
    .catch((error) => {
      habitat.report(error, "stopping");
      process.exit(1);
    });
  logger.info({ url: server.url, version: manifest.version, node: habitat.cluster?.nodeId }, "Habitat started");
  console.log(`Habitat listening on ${server.url}`);
  // This also loads what the first turn would otherwise wait for.
  setImmediate(() =>
    habitat.models.resolve(null, null).catch((error) => logger.warn(withoutSecrets(messageOf(error)))),
  );
  return { habitat, server };
}
