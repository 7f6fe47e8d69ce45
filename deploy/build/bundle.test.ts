import { execFileSync } from "node:child_process";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import manual from "../../docs/approvals.md";
import { privateBuildFolder } from "../../tests/support/build.ts";
import { bundle } from "./bundle.ts";

it("builds an executable with text imports, CommonJS packages and deferred chunks", async () => {
  const folder = await privateBuildFolder();
  onTestFinished(() => rm(folder, { recursive: true }));
  const sources = {
    "schema.graphql": "type Query",
    "old.cjs": 'module.exports = require("node:path").basename(__dirname);',
    "later.ts": `import knex from "knex";
      console.log("loaded");
      const db = knex({ client: "better-sqlite3", connection: { filename: ":memory:" }, useNullAsDefault: true });
      export const [{ n }] = await db.raw("select 7 as n");
      await db.destroy();`,
    "main.ts": `import { parse } from "jsonc-parser";
      import folder from "./old.cjs";
      import schema from "./schema.graphql";
      console.log(schema, folder, parse("1 // one"));
      console.log((await import("./later.ts")).n);`,
  };
  for (const [name, text] of Object.entries(sources)) await writeFile(join(folder, name), text);
  await bundle("sample", join(folder, "main.ts"), join(folder, "out"));
  expect(execFileSync(join(folder, "out/sample.js"), { encoding: "utf8" })).toBe("type Query out 1\nloaded\n7\n");
});

it("imports text under vitest too", () => {
  expect(manual).toMatch(/^# Approvals\n/);
});
