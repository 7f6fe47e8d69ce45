import { existsSync, readFileSync } from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Metafile } from "esbuild";
import { type Binary, build, ROOT } from "../../deploy/build/bundle.ts";

/** Under `node_modules`, so that the packages left out of the bundles resolve. */
export async function privateBuildFolder(): Promise<string> {
  const cache = join(ROOT, "node_modules/.cache");
  await mkdir(cache, { recursive: true });
  return mkdtemp(join(cache, "anima-build-"));
}

/**
 * Builds the binaries for this run alone and returns the function that removes them. It is vitest's global set-up;
 * a script such as the benchmark calls it itself.
 */
export async function setup(): Promise<() => Promise<void>> {
  const folder = await privateBuildFolder();
  for (const [name, error] of await build(folder)) await writeFile(join(folder, `${name}.error`), error);
  process.env.ANIMA_TEST_BUILD = folder;
  return () => rm(folder, { recursive: true, force: true });
}

function built(name: Binary, extension: string): string {
  const folder = process.env.ANIMA_TEST_BUILD;
  if (!folder) throw new Error("Nothing is built yet: outside vitest, call setup() from tests/support/build.ts first.");
  const error = join(folder, `${name}.error`);
  if (existsSync(error)) throw new Error(`Could not build ${name}. ${readFileSync(error, "utf8")}`);
  return join(folder, name + extension);
}

/** The path of a binary built from today's source, or the build's error, thrown. */
export const binary = (name: Binary): string => built(name, ".js");

export const metafile = (name: Binary): Metafile => JSON.parse(readFileSync(built(name, ".meta.json"), "utf8"));
