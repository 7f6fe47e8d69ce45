import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";

export const VERSIONS = { "opencode-ai": "1.19.5", "@earendil-works/pi-coding-agent": "1.11.0" };

/** Installs the peers into a temporary folder, once. Gives the PATH that runs them. */
export function installPeers() {
  const node = process.env.ANIMA_BENCH_PEER_NODE ?? process.execPath;
  const [major, minor] = execFileSync(node, ["-p", "process.versions.node"], { encoding: "utf8" })
    .split(".")
    .map(Number);
  if (major < 22 || (major === 22 && minor < 19)) {
    throw new Error("pi needs Node 22.19 or later. Run the benchmark on one, or name one in ANIMA_BENCH_PEER_NODE.");
  }
  const folder = join(tmpdir(), `anima-peers-${process.getuid()}`);
  const path = [join(folder, "node_modules/.bin"), dirname(node), dirname(rgPath), "/usr/bin", "/bin"].join(":");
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
      env: { ...process.env, PATH: `${dirname(node)}:${process.env.PATH}` },
    });
    writeFileSync(done, "");
  }
  return path;
}
