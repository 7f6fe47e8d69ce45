import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { probeFiles } from "../deploy/home/probe-files.ts";
import { processStart } from "../deploy/home/process-start.ts";
import { endAbandonedGroup, endMarked } from "../outpost/terminal/groups.ts";
import { JOURNAL_FILE, type JournalEntry, readJournal } from "./journal.ts";

/** Ends the processes of the dead probes among these entries. In a copied home, their probe may be alive. */
export async function endLeftovers(entries: Iterable<JournalEntry>): Promise<void> {
  const left = [...entries].filter(
    (entry) => entry.kind !== "call" && processStart(entry.probe.pid) !== entry.probe.start,
  );
  await Promise.all(left.map((entry) => entry.kind === "group" && endAbandonedGroup(entry.group)));
  await Promise.all(left.map((entry) => entry.kind === "mark" && endMarked(entry.prefix)));
}

/** Only a Habitat can say which journal is this probe's, and it may be away: so this reads them all, and writes none. */
export async function endLeftoversInHome(home: string): Promise<void> {
  const probes = dirname(probeFiles(home, "").folder);
  const folders = existsSync(probes) ? readdirSync(probes) : [];
  await endLeftovers(folders.flatMap((folder) => [...readJournal(join(probes, folder, JOURNAL_FILE)).values()]));
}
