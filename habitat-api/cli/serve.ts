import { DEFAULT_PORT } from "../../deploy/home/connection.ts";
import { animaHome } from "../../deploy/home/paths.ts";
import { messageOf } from "../../domain/errors.ts";
import { type Habitat, openHabitat } from "../habitat.ts";
import { type Server, startServer } from "../server/server.ts";

const STOP_PATIENCE_MS = 10_000;

export async function serve(flags: { port?: number; host?: string }): Promise<{ habitat: Habitat; server: Server }> {
  const habitat = await openHabitat(animaHome());
  const { host = "127.0.0.1", port = DEFAULT_PORT } = habitat.config();
  const server = await startServer(habitat, { host: flags.host ?? host, port: flags.port ?? port });
  void new Promise((stop) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  }).then(async () => {
    setTimeout(() => process.exit(1), STOP_PATIENCE_MS);
    await server.close();
    process.exit(0);
  });
  console.log(`Habitat listening on ${server.url}`);
  // This also loads what the first turn would otherwise wait for.
  setImmediate(() => habitat.models.resolve(null, null).catch((error) => console.error(messageOf(error))));
  return { habitat, server };
}
