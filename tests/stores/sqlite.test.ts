import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { EMPTY_HEAD } from "../../events/log.ts";
import { openStorage } from "../../events/storage.ts";
import { logContract, note } from "./log-contract.ts";

const folder = mkdtempSync(join(tmpdir(), "anima-"));
let storage;
beforeAll(async () => {
  storage = await openStorage({ sqliteFile: join(folder, "log.db") });
});
afterAll(async () => {
  await storage.close();
  rmSync(folder, { recursive: true });
});

logContract("SQLite", () => storage);

it("commits durably, and concurrent appends together", async () => {
  expect(await storage.db.raw("pragma synchronous")).toEqual([{ synchronous: 2 }]);
  const statements = [];
  const listen = ({ sql }) => statements.push(sql);
  storage.db.on("query", listen);
  await Promise.all(
    Array.from({ length: 20 }, (_, index) => storage.log.append(`group-${index}`, EMPTY_HEAD, [note("")])),
  );
  storage.db.off("query", listen);
  expect(statements.filter((sql) => sql.startsWith("COMMIT"))).toHaveLength(1);
});

it("refuses data from a newer version rather than misread it", async () => {
  const sqliteFile = join(folder, "newer.db");
  const newer = await openStorage({ sqliteFile });
  await newer.log.append("s", EMPTY_HEAD, [note("")]);
  await newer.db("events").update({ version: 99 });
  await expect(newer.log.read("s", { limit: 1 })).rejects.toThrow("newer Anima");
  await newer.db("knex_migrations").insert({ name: "999-future" });
  await newer.close();
  await expect(openStorage({ sqliteFile })).rejects.toThrow("newer Anima");
});
