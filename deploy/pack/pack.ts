import { createHash, randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import { privateFolder } from "../home/paths.ts";
import type { Part } from "./archive.ts";
import {
  installedRipgrep,
  libatomicParts,
  portableParts,
  ptyParts,
  ripgrepParts,
  ripgrepVersion,
  runtimeParts,
} from "./parts.ts";

export interface ProbePack {
  /** A .tar.gz with an executable `anima-probe` at its top level. */
  archive: string;
  /** The archive's SHA-256, in hex. */
  checksum: string;
  bytes: number;
  needsRemoteNode: boolean;
}

export interface PackOptions {
  home: string;
  onProgress?: (text: string) => void;
  /** The folder of the built `anima-probe.js`; by default that of the running bundle. */
  bundles?: string;
  /** This machine, as in `darwin-arm64`. */
  platform?: string;
  env?: NodeJS.ProcessEnv;
  /** Tries to download Node even if that failed a short while ago. */
  retry?: boolean;
}

/** Without a pause, every connection from a machine that cannot download Node would wait for the attempt. */
const RETRY_AFTER_MS = 24 * 3_600_000;
/** Several installations may share one home. */
const PACKS_KEPT = 3;

const record = z.object({ checksum: z.string(), bytes: z.number() });
const statOf = (path: string) => statSync(path, { throwIfNoEntry: false });

async function linuxRipgrep({ home, bundles, env, onProgress }: Required<PackOptions>): Promise<Part[]> {
  const installed = installedRipgrep(bundles);
  if (installed) return ripgrepParts(installed);
  const version = ripgrepVersion(bundles);
  const folder = join(home, "packs", `ripgrep-${version}`);
  if (!existsSync(folder)) {
    onProgress("Fetching ripgrep for Linux");
    await (await import("./downloads.ts")).downloadRipgrep(version, folder, env);
  }
  return ripgrepParts(folder);
}

async function linuxRuntime({ home, env, retry, onProgress }: Required<PackOptions>): Promise<Part[]> {
  const folder = join(home, "packs", `node-${process.version}`);
  if (!existsSync(folder)) {
    const failed = `${folder}.failed`;
    if (!retry && Date.now() - (statOf(failed)?.mtimeMs ?? 0) < RETRY_AFTER_MS) return [];
    onProgress("Fetching Node for Linux");
    try {
      await (await import("./downloads.ts")).downloadNode(folder, env);
    } catch (error) {
      writeFileSync(failed, "");
      onProgress(`Could not fetch Node, so the remote's own will be used: ${messageOf(error)}`);
      return [];
    }
  }
  return runtimeParts(join(folder, "bin/node"));
}

/** Changes when a part does, and reads none of them. */
function stampOf(parts: Part[]): string {
  const stamps = parts.map((part) => {
    if ("text" in part) return part;
    const { size, mtimeMs, ctimeMs } = statSync(part.path);
    return [part, size, mtimeMs, ctimeMs];
  });
  return createHash("sha256").update(JSON.stringify(stamps)).digest("hex").slice(0, 16);
}

function cached(archive: string): z.infer<typeof record> | undefined {
  try {
    const found = record.parse(JSON.parse(readFileSync(`${archive}.json`, "utf8")));
    return found.bytes === statSync(archive).size ? found : undefined;
  } catch {
    return undefined;
  }
}

async function make(parts: Part[], archive: string): Promise<z.infer<typeof record>> {
  const { writeArchive } = await import("./archive.ts");
  const scratch = `${archive}.${randomUUID()}`;
  try {
    const made = await writeArchive(parts, scratch);
    renameSync(scratch, archive);
    writeFileSync(`${archive}.json`, JSON.stringify(made));
    return made;
  } finally {
    rmSync(scratch, { force: true });
  }
}

/** An archive's record, and what an interrupted run left of it, share its name. */
function prune(folder: string): void {
  const packs = readdirSync(folder)
    .filter((name) => name.startsWith("probe-"))
    .map((name) => ({ name, stem: name.split(".")[0], time: statOf(join(folder, name))?.mtimeMs ?? 0 }))
    .sort((a, b) => b.time - a.time);
  const kept = [...new Set(packs.map(({ stem }) => stem))].slice(0, PACKS_KEPT);
  for (const { name, stem } of packs) if (!kept.includes(stem)) rmSync(join(folder, name), { force: true });
}

/** The probe with all that it needs on Linux x64. It is made again only when one of its parts has changed. */
export async function ensureProbePack({
  home,
  onProgress = () => {},
  bundles = import.meta.dirname,
  platform = `${process.platform}-${process.arch}`,
  env = process.env,
  retry = false,
}: PackOptions): Promise<ProbePack> {
  const options = { home, onProgress, bundles, platform, env, retry };
  const folder = privateFolder(home, "packs");
  const parts = [...portableParts(bundles), ...(await linuxRipgrep(options))];
  const native =
    platform === "linux-x64"
      ? [...runtimeParts(process.execPath), ...libatomicParts(), ...ptyParts(bundles)]
      : await linuxRuntime(options);
  parts.push(...native);
  const archive = join(folder, `probe-${stampOf(parts)}.tar.gz`);
  let made = cached(archive);
  if (!made) {
    onProgress("Packing the probe");
    made = await make(parts, archive);
    prune(folder);
  }
  return { archive, ...made, needsRemoteNode: native.length === 0 };
}
