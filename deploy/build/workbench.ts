import { readdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { build } from "vite";
import { ROOT } from "./bundle.ts";

/** Builds the React app into `OUTDIR/workbench`, with a gzipped twin of each script and style sheet. */
export async function buildWorkbench(outdir: string): Promise<void> {
  const outDir = resolve(outdir, "workbench");
  // Vite reads this to choose React's build, and a test runner sets it otherwise.
  const mode = process.env.NODE_ENV;
  process.env.NODE_ENV = "production";
  await build({
    configFile: false,
    root: join(ROOT, "workbench"),
    logLevel: "error",
    worker: { format: "es" },
    // These are the first with light-dark() and Promise.withResolvers. Nothing is inlined, since the content security
    // policy would refuse it.
    build: {
      outDir,
      emptyOutDir: true,
      target: ["chrome123", "firefox121", "safari17.5"],
      assetsInlineLimit: 0,
      reportCompressedSize: false,
      // A browser fetches six files at a time, so each six more cost a round trip.
      rolldownOptions: { output: { codeSplitting: { groups: [{ name: "first", tags: ["$initial"] }] } } },
    },
  }).finally(() => {
    if (mode !== undefined) process.env.NODE_ENV = mode;
  });
  const assets = (await readdir(join(outDir, "assets"))).map((name) => join(outDir, "assets", name));
  await Promise.all(assets.map(async (path) => writeFile(`${path}.gz`, await promisify(gzip)(await readFile(path)))));
}
