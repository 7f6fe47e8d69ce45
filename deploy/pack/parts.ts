import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Part } from "./archive.ts";
import { LAUNCHER } from "./launcher.ts";

export const RIPGREP_BUILD = "@vscode/ripgrep-linux-x64";

/** Where Node would find the package from `folder`. Its `exports` may hide package.json from `require.resolve`. */
function packageFolder(name: string, folder: string): string | undefined {
  const found = createRequire(join(folder, "index.js"))
    .resolve.paths(name)
    ?.map((modules) => join(modules, name))
    .find((candidate) => existsSync(join(candidate, "package.json")));
  return found && realpathSync(found);
}

const packageParts = (name: string, folder: string, files: string[]): Part[] =>
  ["package.json", "LICENSE", ...files].map((file) => ({
    name: `node_modules/${name}/${file}`,
    path: join(folder, file),
    executable: file.startsWith("bin/"),
  }));

function ripgrepFolder(bundles: string): string {
  const folder = packageFolder("@vscode/ripgrep", bundles);
  if (!folder) throw new Error("The package @vscode/ripgrep is missing. Install Anima again.");
  return folder;
}

export const ripgrepVersion = (bundles: string): string =>
  z
    .object({ version: z.string().regex(/^[\w.+-]+$/) })
    .parse(JSON.parse(readFileSync(join(ripgrepFolder(bundles), "package.json"), "utf8"))).version;

export const installedRipgrep = (bundles: string): string | undefined =>
  packageFolder(RIPGREP_BUILD, ripgrepFolder(bundles));

export const ripgrepParts = (folder: string): Part[] => packageParts(RIPGREP_BUILD, folder, ["bin/rg"]);

/** What is the same on every platform. */
export function portableParts(bundles: string): Part[] {
  if (!existsSync(join(bundles, "anima-probe.js"))) {
    throw new Error(`There is no anima-probe.js in ${bundles}. Run \`npm run build\`.`);
  }
  const scripts = readdirSync(bundles).filter((name) => /^anima-probe\.(\w+\.)?js$/.test(name));
  return [
    { name: "anima-probe", text: LAUNCHER, executable: true },
    { name: "package.json", text: '{ "type": "module" }\n' },
    ...scripts.sort().map((name) => ({ name, path: join(bundles, name) })),
    ...packageParts("@vscode/ripgrep", ripgrepFolder(bundles), ["lib/index.js"]),
  ];
}

/** Where Node's own archives and the Linux distributions keep its licence, from the program's folder. */
const NODE_LICENCES = [
  "../LICENSE",
  "../share/doc/nodejs/LICENSE",
  "../share/doc/nodejs/copyright",
  "../share/licenses/nodejs/LICENSE",
];

export function runtimeParts(node: string): Part[] {
  const licence = NODE_LICENCES.map((path) => join(dirname(node), path)).find((path) => existsSync(path));
  return [
    { name: "runtime/node", path: node, executable: true },
    licence
      ? { name: "runtime/LICENSE", path: licence }
      : { name: "runtime/LICENSE", text: `See https://github.com/nodejs/node/blob/${process.version}/LICENSE\n` },
  ];
}

/** Node's Linux builds need this library, which a minimal host lacks. It is the copy that this process has loaded. */
export function libatomicParts(): Part[] {
  const path = /\/.*\/libatomic\.so[.\d]*$/m.exec(readFileSync("/proc/self/maps", "utf8"))?.[0];
  return path ? [{ name: "runtime/lib/libatomic.so.1", path }] : [];
}

/** Nothing, where the optional node-pty is not installed or was not compiled. */
export function ptyParts(bundles: string): Part[] {
  const folder = packageFolder("node-pty", bundles);
  if (!folder) return [];
  const addOn = ["build/Release/pty.node", "prebuilds/linux-x64/pty.node"].find((file) =>
    existsSync(join(folder, file)),
  );
  if (!addOn) return [];
  const scripts = readdirSync(join(folder, "lib")).filter((name) => /^(?!windows|conpty)\w+\.js$/.test(name));
  return packageParts("node-pty", folder, [addOn, ...scripts.sort().map((name) => `lib/${name}`)]);
}
