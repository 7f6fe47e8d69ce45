import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cleanEnv } from "./processes.ts";

export function makeFolder(root, files = {}) {
  const folder = {
    root,
    path: (name) => join(root, name),
    read: (name) => readFileSync(join(root, name), "utf8"),
    write(name, content) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), content);
    },
    git: (...args) =>
      execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args], {
        cwd: root,
        env: cleanEnv(root),
        encoding: "utf8",
        stdio: "pipe",
      }),
  };
  mkdirSync(root, { recursive: true });
  for (const [name, content] of Object.entries(files)) folder.write(name, content);
  return folder;
}

export function makeRepository(root, files = {}) {
  const repository = makeFolder(root, files);
  repository.git("init", "-q", "-b", "main");
  repository.git("add", "-A");
  repository.git("commit", "-q", "--allow-empty", "-m", "Start");
  return repository;
}

/** A project whose one test fails, because `add` subtracts. */
export const BROKEN_PROJECT = {
  "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
  "src/math.js": "export function add(a, b) {\n  return a - b;\n}\n",
  "math.test.js": `import assert from "node:assert/strict";
import test from "node:test";
import { add } from "./src/math.js";

test("add", () => assert.equal(add(2, 3), 5));
`,
};
