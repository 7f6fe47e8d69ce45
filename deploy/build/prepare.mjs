import { copyFileSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { ensureBuilt, ensureInstalled, inRoot, npm } from "./checkout.mjs";

const { ANIMA_INSTALL_ONLY, _PACOTE_NO_PREPARE_, npm_config_global, npm_config_global_prefix, npm_package_name } =
  process.env;

/**
 * For `npm install --global GIT_URL`, npm prepares a temporary clone with a second install, which is global too. That
 * one replaces the package's folder, and the dependencies in it, with a link to the clone, soon to be removed.
 */
function restoreGlobalFolder() {
  const folder = join(npm_config_global_prefix, "lib/node_modules", npm_package_name);
  if (realpathSync(folder) !== inRoot(".")) return;
  unlinkSync(folder);
  mkdirSync(folder);
  for (const name of ["package.json", "package-lock.json"]) copyFileSync(inRoot(name), join(folder, name));
  npm(["ci", "--include=optional", "--omit=dev", "--ignore-scripts"], { folder, env: { ANIMA_INSTALL_ONLY: "1" } });
}

// The install that `npm test` starts must not fail because a binary does not build.
if (!ANIMA_INSTALL_ONLY) {
  const isGlobalFromGit = npm_config_global === "true" && _PACOTE_NO_PREPARE_;
  // Building needs no native module.
  ensureInstalled(isGlobalFromGit ? ["--ignore-scripts"] : []);
  ensureBuilt();
  if (isGlobalFromGit) restoreGlobalFolder();
}
