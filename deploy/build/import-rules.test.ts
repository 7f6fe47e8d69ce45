import { spawnSync } from "node:child_process";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { ROOT } from "./bundle.ts";

// Given a compiler it cannot use, dependency-cruiser reads no TypeScript and reports success.
it("catches imports that cross rooms, however they are written", async () => {
  const cwd = await mkdtemp(join(tmpdir(), "anima-rooms-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const sources = {
    "events/log.ts": 'import "../domain/typed.ts"; export type Log = 1;',
    "domain/typed.ts": 'import type { Log } from "../events/log.ts"; export type A = Log;',
    "domain/impure.ts": 'import "node:fs";',
    "domain/impure.test.ts": 'import "node:fs"; import "../events/log.ts";',
    "client/api/index.ts": "export const a = 1;",
    "client/view.tsx": "export const View = () => <p />;",
    "workbench/good.tsx": 'import { a } from "../client/api/index.ts"; export default <p>{a}</p>;',
    "workbench/bad.tsx": 'import { View } from "../client/view.tsx"; export default <View />;',
    "outpost/lazy.ts": 'await import("../events/log.ts");',
  };
  for (const [path, text] of Object.entries(sources)) {
    await mkdir(dirname(join(cwd, path)), { recursive: true });
    await writeFile(join(cwd, path), text);
  }
  const args = [".", "--config", join(ROOT, ".dependency-cruiser.cjs")];
  const env = { ...process.env, NO_COLOR: "1" };
  const { status, stdout } = spawnSync(join(ROOT, "node_modules/.bin/depcruise"), args, { cwd, env, encoding: "utf8" });
  expect(status).not.toBe(0);
  expect(stdout.match(/(?<=error )\S+: \S+/g)?.sort()).toEqual([
    "domain-imports: domain/typed.ts",
    "domain-is-pure: domain/impure.ts",
    "no-cycles-between-rooms: domain/typed.ts",
    "outpost-imports: outpost/lazy.ts",
    "workbench-imports: workbench/bad.tsx",
  ]);
});
