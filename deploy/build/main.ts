import { join } from "node:path";
import { build, ROOT } from "./bundle.ts";

for (const [name, error] of await build(process.argv[2] ?? join(ROOT, "dist"))) {
  console.error(`Could not build ${name}. ${error}`);
  process.exitCode = 1;
}
