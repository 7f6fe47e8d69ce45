import { text } from "node:stream/consumers";
import { configPath, normaliseHabitatUrl, readConnection, saveConnection } from "../../deploy/home/connection.ts";
import { animaHome } from "../../deploy/home/paths.ts";

export async function config(flags: { habitatUrl?: string; token?: string }): Promise<void> {
  const home = animaHome();
  const token = (flags.token === "-" ? await text(process.stdin) : flags.token)?.trim();
  if (!flags.habitatUrl && !token) {
    console.log(`Habitat: ${readConnection(home, "client").habitatUrl}\nToken: set`);
    return;
  }
  saveConnection(home, "client", {
    ...(flags.habitatUrl && { habitatUrl: normaliseHabitatUrl(flags.habitatUrl) }),
    ...(token && { token }),
  });
  console.log(`Saved in ${configPath(home, "client")}.`);
}
