import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { testOutpost } from "../../outpost/outpost.fixture.ts";

export const BIN = join(import.meta.dirname, "../../node_modules/.bin");
export const NO_RULES = { allow: [], ask: [], deny: [] };

export const fakeServer = (folder, manner = "plain") => ({
  command: [process.execPath, join(import.meta.dirname, "fake-server.mjs"), folder, manner],
  extensions: { ".fake": "fake" },
});

export const startsIn = (folder) =>
  existsSync(join(folder, "starts"))
    ? readFileSync(join(folder, "starts"), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
    : [];

/** An outpost whose edits wait as long as a busy machine needs. */
export function languageOutpost(files) {
  const made = testOutpost();
  const configure = (config) =>
    writeFileSync(join(made.home, "probe.json"), JSON.stringify({ diagnosticsSeconds: 50, ...config }));
  const write = (path, content) => {
    mkdirSync(dirname(join(made.root, path)), { recursive: true });
    writeFileSync(join(made.root, path), content);
  };
  configure({});
  for (const [path, content] of Object.entries(files)) write(path, content);
  const call = (name, args, overrides) =>
    made.call(name, args, { permits: { grants: [], rules: NO_RULES }, ...overrides });
  const say = async (...args) => (await call(...args)).output;
  return {
    ...made,
    configure,
    write,
    call,
    say,
    read: (path) => readFileSync(join(made.root, path), "utf8"),
    /** What follows the diff. */
    patch: async (path, old_string, new_string, overrides) =>
      /^(New problems|\[).*/ms.exec(await say("file_patch", { path, old_string, new_string }, overrides))?.[0] ?? "",
  };
}
