import { expect, it } from "vitest";
import { keyOfRemote, stableKey } from "./stable-key.ts";

const GITHUB = "git:github.com/org/repo";
const AZURE = "git:dev.azure.com/org/proj/repo";

it.each([
  ["git@github.com:org/repo.git", GITHUB],
  ["me@github.com:org/repo", GITHUB],
  ["github.com:org/repo", GITHUB],
  ["ssh://git@github.com/org/repo.git", GITHUB],
  ["git://github.com/org/repo", GITHUB],
  ["https://user:token@github.com/org/repo.git", GITHUB],
  ["https://me@example.com:p@ss@github.com/org/repo.git?token=secret", GITHUB],
  ["https://GitHub.COM/org/repo.git/", GITHUB],
  ["https://github.com/org/repo/", GITHUB],
  ["https://github.com/Org/Repo", "git:github.com/Org/Repo"],
  ["ssh://git@git.example.com:2222/org/repo.git", "git:git.example.com/org/repo"],
  ["https://git.example.com:8443/org/repo", "git:git.example.com/org/repo"],
  ["git@example.com:2222/repo.git", "git:example.com/2222/repo"],
  ["git@gitlab.com:group/sub/repo.git", "git:gitlab.com/group/sub/repo"],
  ["https://org@dev.azure.com/org/proj/_git/repo", AZURE],
  ["git@ssh.dev.azure.com:v3/org/proj/repo", AZURE],
  ["https://org.visualstudio.com/proj/_git/repo", AZURE],
  ["https://org.visualstudio.com/DefaultCollection/proj/_git/repo", AZURE],
  ["org@vs-ssh.visualstudio.com:v3/org/proj/repo", AZURE],
  ["git@work:org/repo", "git:work/org/repo"],
  ["ssh://git@[::1]:22/repo", "git:[::1]/repo"],
  ["/srv/repo.git", null],
  ["../repo", null],
  ["file:///srv/repo.git", null],
  ["C:\\repo", null],
  ["C:/repo", null],
  ["", null],
  ["codecommit::eu-west-1://repo", null],
  ["https://user:123/secret@example.com/repo", null],
])("reads the remote %s as %s", (remote, key) => {
  expect(keyOfRemote(remote)).toBe(key);
  if (key) expect(stableKey.parse(key)).toBe(key);
});

it.each([
  ["novel:crane-summer", "novel:crane-summer"],
  [" Manual: 我的项目 ", "manual:我的项目"],
  ["git:GitHub.com/org/repo.git", GITHUB],
])("reads the pinned key %s as %s", (written, key) => {
  expect(stableKey.parse(written)).toBe(key);
});

it.each([
  "secret",
  "manual:",
  "other:secret",
  "manual:secret\nb",
  "git:secret",
  "git:secret@github.com/org/repo",
  "git:https://me:secret@github.com/org/repo",
  "git:github.com/org/repo?token=secret",
  "manual:me:secret@example.com",
  "https://secret@github.com/org/repo",
])("refuses the pinned key %j without repeating it", (written) => {
  expect(stableKey.safeParse(written).error.message).not.toContain("secret");
});
