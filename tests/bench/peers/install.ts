import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";

export const VERSIONS = { "opencode-ai": "1.19.6", "@earendil-works/pi-coding-agent": "1.12.0" };

/** Installs the peers into a temporary folder, once. Gives the PATH that runs them. */
export function installPeers() {
  const folder = join(tmpdir(), `anima-peers-${process.getuid()}`);
  const path = [join(folder, "node_modules/.bin"), dirname(process.execPath), dirname(rgPath), "/usr/bin", "/bin"].join(
    ":",
  );
  const done = join(folder, `installed-${Object.values(VERSIONS).join("-")}`);
  if (!existsSync(done)) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(
      join(folder, "package.json"),
      JSON.stringify({ dependencies: VERSIONS, allowScripts: { "opencode-ai": true } }),
    );
    execFileSync("npm", ["install", "--no-audit", "--no-fund"], {
      cwd: folder,
      stdio: "inherit",
    });
    writeFileSync(done, "");
  }
  return path;
}
