import { statfsSync, statSync } from "node:fs";
import { askAside } from "../../commands/agent/aside.ts";
import { createModels } from "../../commands/agent/model/models.ts";
import { shellWord } from "../../deploy/home/cli.ts";
import { animaHome } from "../../deploy/home/paths.ts";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import { plainText } from "../../domain/text.ts";
import { formatDuration } from "../../domain/transcript/replay.ts";
import { Outposts } from "../../projections/outposts.ts";
import { configReader, databaseFile, storageOf } from "../config.ts";
import { SavedModels } from "../saved-models.ts";
import { isServed, withExistingStorage } from "./existing-home.ts";

/** A `note` is worth knowing, and is no failure. */
type Finding = [level: "ok" | "note" | "FAIL", text: string];

const MODEL_PATIENCE_S = 60;
const LOW_DISK_MB = 100;

async function checkModel(home: string): Promise<Finding[]> {
  const file = configReader(home)();
  // A missing or damaged database is the storage check's to report.
  const loadSaved = async () => withExistingStorage(SavedModels.load);
  const saved = await loadSaved().catch(() => undefined);
  const config = saved?.under(file) ?? file;
  const models = createModels({ settings: async () => config, env: process.env, loadBlob: async () => undefined });
  const { name } = await models.resolve(null, null);
  const started = Date.now();
  const signal = AbortSignal.timeout(MODEL_PATIENCE_S * 1000);
  try {
    await askAside({ models }, name, "Reply with the one word OK.", "Are you there?", signal);
    return [["ok", `${name} answered in ${formatDuration(Date.now() - started)}.`]];
  } catch (error) {
    const cause = signal.aborted ? `${name} gave no answer in ${MODEL_PATIENCE_S} s.` : messageOf(error);
    return [
      [
        "FAIL",
        `${cause}\nCheck the model's name, endpoint and key, in the workbench, the environment or habitat.json.`,
      ],
    ];
  }
}

const checkStorage = (home: string) =>
  withExistingStorage(async ({ db, log, cluster }): Promise<Finding[]> => {
    if (cluster) {
      await log.readAll(null, 1);
      return [["ok", `The database and the log answer. Habitat nodes serving: ${(await cluster.liveNodes()).size}.`]];
    }
    const file = databaseFile(home);
    const [check]: { quick_check: string }[] = await db.raw("pragma quick_check(1)");
    if (check?.quick_check !== "ok") throw new AnimaError("STORAGE_ERROR", `${file} is damaged. Restore a backup.`);
    const { size, mode } = statSync(file);
    const { bavail, bsize } = statfsSync(home);
    const freeMb = Math.floor((bavail * bsize) / 1e6);
    const findings: Finding[] = [["ok", `${file} is sound: ${(size / 1e6).toFixed(1)} MB, with ${freeMb} MB free.`]];
    if (storageOf(home).eventStoreUrl) {
      await log.readAll(null, 1);
      findings.push(["ok", "EventStoreDB answers, and holds this Habitat's log."]);
    }
    if (freeMb < LOW_DISK_MB) findings.push(["FAIL", "The disk is nearly full. Free some space."]);
    if (mode & 0o077) findings.push(["FAIL", `It is open to other users. Run: chmod 600 ${shellWord(file)}`]);
    return findings;
  });

async function checkOutposts(home: string): Promise<Finding[]> {
  if (!(await isServed(home))) {
    return [["note", 'No Habitat is serving, so none is attached. Start one with "anima up" or "anima serve".']];
  }
  const outposts = await withExistingStorage(({ db }) => new Outposts(db).list());
  const findings = outposts.map(({ id, state: { bootId, hostname, seenAt } }): Finding => {
    if (bootId) return ["ok", `${id} (${hostname}) is attached.`];
    return ["note", `${id} (${hostname}) has been away since ${seenAt}. Start anima-probe on that machine.`];
  });
  if (outposts.some(({ state }) => state.bootId)) return findings;
  const advice = 'Start anima-probe with a token from "anima token create --role outpost".';
  return [...findings, ["FAIL", `None is attached, so no tool can run. ${advice}`]];
}

export async function doctor(): Promise<void> {
  const checks = { model: checkModel, storage: checkStorage, outposts: checkOutposts };
  for (const [subject, check] of Object.entries(checks)) {
    const findings = await (async () => check(animaHome()))().catch((error): Finding[] => [["FAIL", messageOf(error)]]);
    for (const [level, text] of findings) {
      const margin = level.padEnd(6) + subject.padEnd(10);
      console.log(margin + plainText(text).replaceAll("\n", `\n${" ".repeat(margin.length)}`));
      if (level === "FAIL") process.exitCode = 1;
    }
  }
}
