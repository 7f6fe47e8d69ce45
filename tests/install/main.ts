// `npm run test:install [-- tarball|git]` installs Anima outside the checkout, as a user would, and works with it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../../deploy/build/bundle.ts";
import { BROKEN_PROJECT } from "../support/repository.ts";
import { call } from "../support/scripted-model.ts";
import { createSandbox } from "../support/stack.ts";

// `npm run` hands down its own settings, such as the prefix, which a user's shell would not have.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/.test(name)));
const npm = (args, cwd) =>
  execFileSync("npm", args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

const SOURCES = {
  tarball: (folder) => join(folder, npm(["pack", "--silent", "--pack-destination", folder], ROOT).trim()),
  git: () => `git+${pathToFileURL(ROOT)}`,
};

async function work(sandbox, bin) {
  const start = (name, args, options) => sandbox.start(name, args, { command: [join(bin, name)], ...options });
  const up = start("anima", ["up", "--port", "0", "--no-open"], { env: sandbox.modelEnv });
  const [, url] = await up.printed(/Workbench +(\S+)\/#token/);

  const page = await (await fetch(url)).text();
  const script = await fetch(new URL(/<script[^>]+src="([^"]+)"/.exec(page)[1], url));
  assert.match(script.headers.get("content-type"), /javascript/);

  // Another machine's probe, so that the third binary is started by its own name too.
  const token = await start("anima", ["token", "create", "--role", "outpost"]).exited;
  const connection = { ANIMA_HABITAT_URL: url, ANIMA_TOKEN: token.stdout.trim() };
  const [, outpost] = await start("anima-probe", [], { machine: "laptop", env: connection }).printed(
    /attached as (\S+)/,
  );

  const repository = sandbox.repository(BROKEN_PROJECT);
  const prompt = sandbox.script([
    call("file_search", { pattern: "function add" }),
    call("file_read", { path: "src/math.js" }),
    call("file_patch", { path: "src/math.js", old_string: "a - b", new_string: "a + b" }),
    call("terminal_run", { command: "test -t 0 && node --test", pty: true }),
    { text: "Fixed." },
  ]);
  const place = ["--outpost", outpost, "--workspace", repository.root];
  const client = await start("anima-client", ["coding", ...place, "--mode", "auto", "--prompt", prompt]).exited;
  assert.equal(client.stdout, "Fixed.\n", client.stderr);
  const results = sandbox.model.requests
    .findLast(({ script }) => script)
    .body.messages.filter(({ role }) => role === "tool");
  assert.match(results[0].content, /src\/math\.js/);
  assert.match(results[3].content, /pass 1/);
}

const source = process.argv[2] ?? "tarball";
assert(Object.hasOwn(SOURCES, source), `The sources are: ${Object.keys(SOURCES).join(", ")}.`);
const sandbox = await createSandbox();
try {
  const prefix = join(sandbox.root, "prefix");
  const allowed = "--allow-scripts=node-pty";
  npm(["install", "--global", "--prefix", prefix, allowed, SOURCES[source](sandbox.root)], sandbox.root);
  await work(sandbox, join(prefix, "bin"));
  console.log(`Installed from ${source}: three binaries, a whole turn and the workbench.`);
} finally {
  await sandbox.close();
}
