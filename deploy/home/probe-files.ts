import { join } from "node:path";
import { z } from "zod";
import { readConfig } from "./config-file.ts";

/** What a probe tells the program that started it, over their IPC channel. */
export type ProbeReport =
  { type: "attached"; instanceId: string } | { type: "waiting" | "failed" | "redundant"; problem: string };

/** Where a home keeps its probe's state for one Habitat. */
export function probeFiles(home: string, habitatId: string) {
  const folder = join(home, "probes", `habitat-${encodeURIComponent(habitatId)}`);
  return {
    folder,
    lock: join(folder, "lock"),
    identity: join(folder, "identity.json"),
    /** `{ pid, instanceId }`, while the probe with that pid is attached. */
    attached: join(folder, "attached.json"),
    log: join(folder, "probe.log"),
  };
}
export type ProbeFiles = ReturnType<typeof probeFiles>;

const identityFile = z.object({ identity: z.object({ instanceId: z.string() }).optional() });

/** The instance id that this home has on that Habitat, if its probe has ever attached. */
export const knownInstanceId = (home: string, habitatId: string): string | undefined =>
  readConfig(probeFiles(home, habitatId).identity, identityFile).identity?.instanceId;
