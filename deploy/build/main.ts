import { join } from "node:path";
import { build, ROOT } from "./bundle.ts";
import { buildWorkbench } from "./workbench.ts";

const outdir = process.argv[2] ?? join(ROOT, "dist");
const [failures] = await Promise.all([build(outdir), buildWorkbench(outdir)]);
for (const [name, error] of failures) {
  console.error(`Could not build ${name}. ${error}`);
  process.exitCode = 1;
}
