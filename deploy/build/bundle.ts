import { existsSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import * as esbuild from "esbuild";
import { TEXT_EXTENSIONS } from "./text.mjs";

export const ROOT = resolve(import.meta.dirname, "../..");

export const ENTRIES = {
  anima: "habitat-api/main.ts",
  "anima-client": "client/main.ts",
  "anima-probe": "probe/main.ts",
} as const;

export type Binary = keyof typeof ENTRIES;
export const BINARIES = Object.keys(ENTRIES) as Binary[];

/** These find a compiled file beside their own source. */
const NATIVE = ["better-sqlite3", "node-pty", "@vscode/ripgrep"];

/** knex names every dialect's driver, and loads one only when that dialect is used. */
const KNEX_DRIVERS = [
  "mariadb",
  "mysql",
  "mysql2",
  "oracledb",
  "pg",
  "pg-native",
  "pg-query-stream",
  "sqlite3",
  "tedious",
];

/** ink asks for this only when DEV is set, and goes on without it. */
const INK_DEVTOOLS = "react-devtools-core";

/** ssh2 tries these add-ons for speed, and goes on without them. */
const SSH2_ADD_ONS = ["cpu-features", "*/sshcrypto.node"];

/** zod's `z` drags in its messages in every language, half of its size, though only the English ones are used. */
const ENGLISH_ZOD: esbuild.Plugin = {
  name: "english-zod",
  setup: (build) =>
    build.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

const options = (name: string, entry: string, outdir: string) =>
  ({
    absWorkingDir: ROOT,
    entryPoints: { [name]: entry },
    outdir,
    chunkNames: `${name}.[hash]`,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node26",
    // Names stay, for readable stack traces, and lines stay short, because Node prints the line that threw.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 400,
    external: [
      ...NATIVE,
      ...SSH2_ADD_ONS,
      INK_DEVTOOLS,
      ...KNEX_DRIVERS.filter((driver) => !existsSync(join(ROOT, "node_modules", driver))),
    ],
    // Its `main` is a UMD wrapper, whose `require` calls a bundler cannot follow.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    loader: Object.fromEntries(TEXT_EXTENSIONS.map((extension) => [extension, "text" as const])),
    banner: { js: 'var require=process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    define: {
      __dirname: "import.meta.dirname",
      __filename: "import.meta.filename",
      "process.env.NODE_ENV": '"production"',
    },
    plugins: [ENGLISH_ZOD],
    metafile: true,
    write: false,
    logLevel: "silent",
  }) satisfies esbuild.BuildOptions;

/** Writes `NAME.js`, its chunks `NAME.HASH.js`, and last esbuild's metafile `NAME.meta.json`. */
export async function bundle(name: string, entry: string, outdir: string): Promise<void> {
  const { outputFiles, metafile } = await esbuild.build(options(name, entry, resolve(outdir)));
  await mkdir(outdir, { recursive: true });
  for (const old of await readdir(outdir)) if (old.startsWith(`${name}.`)) await rm(join(outdir, old));
  await rm(join(outdir, "compiled"), { recursive: true, force: true });
  // The folder may lie outside this package, whose own `type` then does not apply.
  await writeFile(join(outdir, "package.json"), '{ "type": "module" }\n');
  for (const { path, text } of outputFiles) {
    if (basename(path) !== `${name}.js`) await writeFile(path, text);
    else await writeFile(path, text.startsWith("#!") ? text : `#!/usr/bin/env node\n${text}`, { mode: 0o755 });
  }
  await writeFile(join(outdir, `${name}.meta.json`), JSON.stringify(metafile));
}

/** Builds each binary apart, so that none loads code which only another needs. Returns the errors of those that fail. */
export async function build(outdir: string): Promise<Map<Binary, string>> {
  const failures = new Map<Binary, string>();
  await Promise.all(
    BINARIES.map((name) => bundle(name, ENTRIES[name], outdir).catch((error) => failures.set(name, String(error)))),
  );
  return failures;
}
