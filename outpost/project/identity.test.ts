import { execFileSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { pinKey, readIdentity } from "./identity.ts";

const KEY = "git:example.com/org/repo";
let base;
let root;
const git = (...args) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args], {
    cwd: root,
    stdio: "pipe",
  });
const folder = (...parts) => {
  mkdirSync(join(...parts), { recursive: true });
  return join(...parts);
};
const pin = (text) => writeFileSync(join(folder(root, ".anima"), "project.json"), text);
const keyAt = async (path) => (await readIdentity(path)).stableKey;

beforeEach(() => {
  base = realpathSync(mkdtempSync(join(tmpdir(), "anima-")));
  vi.stubEnv("GIT_CONFIG_GLOBAL", join(base, "gitconfig"));
  vi.stubEnv("GIT_CONFIG_NOSYSTEM", "1");
  root = folder(base, "repo");
  git("init", "-q");
  git("remote", "add", "origin", "https://me:secret@example.com/org/repo.git");
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(base, { recursive: true });
});

it("finds the origin and the pin from a subfolder, and follows a linked worktree's origin", async () => {
  const inner = folder(root, "packages", "a");
  expect(await readIdentity(inner)).toEqual({ stableKey: KEY, originKey: KEY, pinned: false });
  git("commit", "--allow-empty", "-m", "Start");
  git("worktree", "add", join(base, "linked"));
  expect(await keyAt(join(base, "linked"))).toBe(KEY);
  git("remote", "remove", "origin");
  expect(await keyAt(join(base, "linked"))).toBeNull();
  pin('\uFEFF{\r\n// Ours\r\n"version": 1, "stable_key": "novel:crane", "display_name": "鹤",\r\n}');
  expect(await readIdentity(inner)).toEqual({
    stableKey: "novel:crane",
    displayName: "鹤",
    originKey: null,
    pinned: true,
  });
});

it("applies insteadOf from an included file that appears later", async () => {
  git("remote", "set-url", "origin", "work:repo");
  git("config", "--global", "include.path", "more");
  expect(await keyAt(root)).toBe("git:work/repo");
  writeFileSync(join(base, "more"), '[url "https://example.com/org/"]\ninsteadOf = work:\n');
  expect(await keyAt(root)).toBe(KEY);
});

it("does not run git again while its configuration is the same", async () => {
  const script = join(folder(base, "bin"), "git");
  writeFileSync(script, `#!/bin/sh\necho run >> "${base}/runs"\nPATH="${process.env.PATH}" exec git "$@"\n`);
  chmodSync(script, 0o755);
  vi.stubEnv("PATH", join(base, "bin"));
  await keyAt(root);
  git("commit", "--allow-empty", "-m", "Start");
  const runs = readFileSync(join(base, "runs"), "utf8");
  expect(await keyAt(root)).toBe(KEY);
  expect(readFileSync(join(base, "runs"), "utf8")).toBe(runs);
});

it.each([
  ['{"version":1,"stable_key":"manual:a","world_id":7}', "world_id"],
  ['{"version":2,"stable_key":"manual:a"}', "version"],
  ['{"version":1,"stable_key":"git:me:secret@example.com/a"}', "credentials"],
  ['{"version":1}', "stable_key"],
  ["{\n nope", "line 2"],
  [Buffer.from('{"version":1,"stable_key":"manual:café"}', "latin1"), "UTF-8"],
])("names the broken file %s, and does not fall back to the origin", async (text, cause) => {
  pin(text);
  const { stableKey, problem } = await readIdentity(root);
  expect(stableKey).toBeNull();
  expect(problem).toContain(".anima/project.json");
  expect(problem).toContain(cause);
  expect(problem).not.toContain("secret");
});

it("pins neither inside Anima's home nor through a link out of the workspace", () => {
  const home = folder(root, ".anima");
  expect(() => pinKey({ root, home }, "manual:a")).toThrow("Anima's own data");
  const other = folder(base, "other");
  symlinkSync(home, join(other, ".anima"));
  expect(() => pinKey({ root: other, home: folder(base, "home") }, "manual:a")).toThrow("outside the workspace");
  expect(readdirSync(home)).toEqual([]);
});
