// Runs before anything is installed, so it uses Node alone.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";

export const inRoot = (path) => resolve(import.meta.dirname, "../..", path);

const modified = (path) => statSync(inRoot(path), { throwIfNoEntry: false })?.mtimeMs;
const readJson = (path) => JSON.parse(readFileSync(inRoot(path), "utf8"));

/** Works on `folder` alone, also under an `npm install --global`, whose settings it would inherit. */
export function npm(args, { folder = inRoot("."), env } = {}) {
  const { status, error } = spawnSync("npm", ["--no-global", "--prefix", folder, "--no-audit", "--no-fund", ...args], {
    cwd: folder,
    // `npm pack` prints the tarball's name on standard output, and nothing else belongs there.
    stdio: ["inherit", process.stderr, "inherit"],
    env: { ...process.env, ...env },
  });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

function isInstalled() {
  // npm writes this record only once an install has succeeded.
  const record = "node_modules/.package-lock.json";
  if (!modified(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson("package-lock.json").packages).every(
    ([path, { version, optional }]) => !path || optional || installed[path]?.version === version,
  );
}

export function ensureInstalled(flags = []) {
  if (isInstalled()) return;
  console.error("Installing dependencies.");
  npm(["install", "--include=dev", "--no-save", ...flags], { env: { ANIMA_INSTALL_ONLY: "1" } });
}

function isBuilt(binary) {
  const metafile = `dist/${basename(binary, ".js")}.meta.json`;
  const built = modified(metafile);
  if (!built || !modified(binary)) return false;
  const sources = Object.keys(readJson(metafile).inputs).filter((path) => !path.includes("node_modules/"));
  const recipe = readdirSync(import.meta.dirname).map((name) => `deploy/build/${name}`);
  return [...sources, ...recipe, "package-lock.json"].every((path) => modified(path) <= built);
}

function isWorkbenchBuilt() {
  const built = modified("dist/workbench/index.html");
  const filesIn = (folder) => readdirSync(inRoot(folder), { recursive: true }).map((name) => `${folder}/${name}`);
  return built && ["workbench", "client/api", "domain"].flatMap(filesIn).every((path) => modified(path) <= built);
}

export function ensureBuilt() {
  if (!Object.values(readJson("package.json").bin).every(isBuilt) || !isWorkbenchBuilt())
    npm(["run", "--silent", "build"]);
}

/** Runs a program in this very process, so that signals and the exit code need no passing on. */
export async function become(path, args) {
  process.argv = [process.execPath, inRoot(path), ...args];
  await import(pathToFileURL(inRoot(path)));
}
