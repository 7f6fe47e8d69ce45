import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it } from "vitest";
import { LIMITS } from "../../domain/limits.ts";
import { openStorage } from "../../events/storage.ts";
import { openReadModels } from "../../projections/read-models.ts";
import { Registry } from "../registry.ts";
import { changeWorld, openWorld, reserveKey } from "./change.ts";
import { createNote } from "./note-tools.ts";
import { World } from "./world.ts";

let folder;
let storage;
let views;
beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), "anima-"));
  storage = await openStorage({ sqliteFile: join(folder, "db") });
  views = await openReadModels(storage);
});
afterEach(async () => {
  await storage.close();
  rmSync(folder, { recursive: true });
});

/** A Habitat node with memory of its own. */
const node = () => ({ log: storage.log, views, worlds: new Registry((id) => new World(storage.log, id).load()) });
const wanted = (title) => ({
  stableKey: "manual:a",
  title,
  originKey: null,
  checkout: { instanceId: title, workspaceRoot: "/" },
});

it("makes one World when nodes race, and the index refuses a second", async () => {
  const ids = await Promise.all(["a", "b", "c", "d"].map((title) => openWorld(node(), wanted(title))));
  expect(new Set(ids).size).toBe(1);
  expect((await storage.log.head(`world-${ids[0]}`)).pos).toBe(1);
  await views.follower.catchUp();
  const second = storage.db("view_worlds").insert({ id: "other", stable_key: "manual:a", state: "{}" });
  await expect(second).rejects.toThrow(/unique/i);
});

it("finishes the World of a node that died after reserving its key", async () => {
  const { worldId } = await reserveKey(storage.log, wanted("first"));
  expect(await openWorld(node(), wanted("second"))).toBe(worldId);
  await views.follower.catchUp();
  expect(await views.worlds.list()).toEqual([{ id: worldId, stableKey: "manual:a", title: "first" }]);
});

it("does not undo a later edit when a call runs again after a restart", async () => {
  const id = await openWorld(node(), wanted("a"));
  const conversation = { id: "c", state: { world: { id } }, durable: async () => {} };
  const run = (callId, content) => createNote({ title: "Build", content }, { services: node(), conversation, callId });
  await run("one", "old");
  await run("two", "new");
  expect(await run("one", "old")).toMatchObject({ ok: true });
  expect(await views.notes.list(id)).toMatchObject([{ content: "new" }]);
});

it("refuses a new note in a full World, and still updates one", async () => {
  const services = node();
  const id = await openWorld(services, wanted("a"));
  const write = (n) => (state) => state.writeNote({ id: `n${n}`, title: `Note ${n}`, content: "" });
  await services.worlds.use(id, (world) => {
    for (let n = 0; n < LIMITS.worldNotes; n++) world.decide("test", write(n)(world.state));
  });
  await expect(changeWorld(services, "test", id, write(-1))).rejects.toThrow("at most 500 notes");
  await changeWorld(services, "test", id, write(7));
  expect((await views.notes.titles(id))[0]).toBe("Note 7");
});
