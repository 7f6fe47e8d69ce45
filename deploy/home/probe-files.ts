import { join } from "node:path";

/** What a probe tells the program that started it, over their IPC channel. */
export type ProbeReport =
  | { type: "attached"; instanceId: string }
  | { type: "waiting" | "failed" | "redundant"; problem: string };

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
