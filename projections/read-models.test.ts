import { hash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterEach, beforeEach, expect, it } from "vitest";
import { NO_USAGE } from "../domain/model/types.ts";
import { foldEvents } from "../domain/transcript/fold.ts";
import { openStorage } from "../events/storage.ts";
import { openReadModels } from "./read-models.ts";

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

const draft = ([type, data = {}]) => ({ type, data, actor: "ann", at: "2026-03-01T00:00:00.000Z" });
const append = async (id, ...events) =>
  storage.log.append(`conversation-${id}`, await storage.log.head(`conversation-${id}`), events.map(draft));
async function record(id, ...events) {
  await append(id, ...events);
  await views.follower.catchUp();
}
const CREATED = ["ConversationCreated", { platform: "coding" }];
const said = (text) => ["MessageSent", { requestId: "r", text }];
const ran = (command) => [
  ["ToolCallRequested", { callId: "c", name: "terminal_run", args: { command } }],
  ["ToolCallDispatched", { callId: "c", bootId: "b", allowedBy: "mode:auto" }],
];
const found = async (text) =>
  (await views.messages.search(text, { platform: "coding", archived: false })).map(({ id }) => id);

it("pages through conversations that were active at the same moment", async () => {
  for (const id of ["b", "d", "a", "c"]) await record(id, CREATED);
  const page = async (after) =>
    (await views.conversations.list({ platform: "coding", archived: false, limit: 2, after })).map(({ id }) => id);
  expect(await page()).toEqual(["d", "c"]);
  expect(await page({ activeAt: draft(CREATED).at, id: "c" })).toEqual(["b", "a"]);
});

it("keeps pages and the search index equal to the fold, wherever batches and rewinds fall", async () => {
  const step = fc.tuple(
    fc.constantFrom("say", "stream", "respond", "abandon", "end", "rewind"),
    fc.nat(),
    fc.boolean(),
  );
  let serial = 0;
  const property = fc.property(fc.array(step, { maxLength: 25, size: "max" }), async (steps) => {
    const id = `c${++serial}`;
    const events = await append(id, CREATED);
    const word = (index) => `${id}w${index}x`;
    for (const [index, [kind, choice, endsBatch]] of steps.entries()) {
      const event = {
        say: said(word(index)),
        stream: ["TextStreamed", { text: `${word(index)} ` }],
        respond: ["ModelResponded", { usage: NO_USAGE }],
        abandon: ["ModelAbandoned", choice % 2 ? { kept: true } : {}],
        end: ["TurnEnded", { outcome: "completed", usage: NO_USAGE }],
        rewind: ["Rewound", { toPos: 1 + (choice % events.length) }],
      }[kind];
      events.push(...(await append(id, event)));
      if (endsBatch) await views.follower.catchUp();
    }
    await views.follower.catchUp();
    const items = foldEvents(events);
    expect((await views.messages.page(id, undefined, 500)).items).toEqual(items);
    const shown = items.filter(({ role, state }) => role !== "abandoned" && state !== "streaming");
    for (const index of steps.keys()) {
      expect(await found(word(index))).toEqual(shown.some(({ text }) => text.includes(word(index))) ? [id] : []);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 60 });
});

it("leaves no trace of a deleted conversation in the file", async () => {
  const secrets = ["qzjtitleword", "xkvmessageword", "wqprewoundword", "jjzcommandword", "zzvoldtitle", "龘"];
  const onDisk = async () => {
    await storage.db.raw("pragma wal_checkpoint(truncate)");
    // The index stores only what a word does not share with the one before it.
    return secrets.filter((word) => readFileSync(join(folder, "db")).includes(word.slice(-8)));
  };
  await record("kept", CREATED, said("ordinary words"));
  await record("gone", CREATED, said(secrets[2]), ["TitleSet", { title: secrets[4] }]);
  await record("gone", ["Rewound", { toPos: 2 }], ["TitleSet", { title: secrets[0] }], ...ran(secrets[3]));
  for (let count = 0; count < 20; count++) await record("gone", said(`ordinary ${secrets[1]} ${secrets[5]}`));
  expect(await onDisk()).toEqual(secrets);
  const head = await storage.log.head("conversation-gone");
  await storage.log.erase("conversation-gone", head, draft(["ConversationDeleted", { previousHash: head.hash }]));
  await views.follower.catchUp();
  expect(await onDisk()).toEqual([]);
  expect(await found("ordinary")).toEqual(["kept"]);
  expect(await storage.db.raw("pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
});

it("leaves no deleted word in the directory of an index of many pages", async () => {
  const words = (...ends) =>
    Array.from({ length: 3000 }, (_, n) => ends.map((end) => `w${n}${end}`).join(" ")).join(" ");
  await append("kept", CREATED, said(words("z")));
  await record("gone", CREATED, said(words("secreta", "secretb")));
  const directory = async () => (await storage.db("view_search_idx").pluck("term")).join();
  expect(await directory()).toContain("secret");
  await record("gone", ["ConversationDeleted"]);
  expect(await directory()).not.toContain("secret");
  expect(await found("w2999z")).toEqual(["kept"]);
});

it("leaves no deleted word in the index, whatever was added and deleted before", async () => {
  let count = 0;
  const property = fc.property(
    fc.array(fc.constantFrom(0, 10, 1500), { minLength: 1, maxLength: 3 }),
    async (sizes) => {
      const ids = sizes.map(() => `c${count++}`);
      // The index stores only what a word does not share with the one before it.
      const secret = (id) => hash("sha256", id);
      for (const [index, id] of ids.entries()) {
        const filler = Array.from({ length: sizes[index] }, (_, n) => `w${n}`).join(" ");
        await record(id, CREATED, said(`${secret(id)} ${filler}`));
      }
      const holds = async (id) =>
        Buffer.concat(await storage.db("view_search_data").pluck("block")).includes(secret(id).slice(8));
      for (const id of ids) {
        expect(await holds(id)).toBe(true);
        await record(id, ["ConversationDeleted"]);
        expect(await holds(id)).toBe(false);
      }
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 25, endOnFailure: true });
});

it("audits a late result, and a fork's copies not at all, even when they arrive in earlier batches", async () => {
  const entries = async (filter) => (await views.audit.page({ limit: 10, ...filter })).entries;
  const interrupted = ["ToolCallCompleted", { callId: "c", ok: false, output: "?", interrupted: true }];
  for (const id of ["original", "fork"]) await record(id, CREATED, ...ran("make"), interrupted);
  await record("fork", ["ConversationForked", { from: "original", pos: 4 }]);
  expect(await entries()).toMatchObject([{ outcome: "INTERRUPTED", conversation: { id: "original" } }]);
  await record("original", ["LateResultReceived", { callId: "c", ok: false, output: "no", exitCode: 2 }]);
  expect(await entries()).toMatchObject([{ outcome: "FAILED", exitCode: 2 }]);
});

it("pages through audit entries of one instant, and finds them by World", async () => {
  for (const id of ["a", "b"]) {
    const world = { id: `world-${id}`, stableKey: id };
    await record(id, ["ConversationCreated", { platform: "coding", world }], ...ran(`${id}1`), ...ran(`${id}2`));
  }
  const subjects = ({ entries }) => entries.map(({ subject }) => subject);
  const first = await views.audit.page({ limit: 3 });
  expect(subjects(first)).toEqual(["b2", "b1", "a2"]);
  expect(subjects(await views.audit.page({ limit: 3, before: first.next }))).toEqual(["a1"]);
  expect(subjects(await views.audit.page({ limit: 3, worldId: "world-a" }))).toEqual(["a2", "a1"]);
});

it("leaves no word of a deleted conversation in an index of many pages and segments", async () => {
  const word = (kind, index) => `${hash("sha256", `${kind}${index}`).slice(0, 12)}${kind}`;
  const words = (kind, from) => Array.from({ length: 200 }, (_, index) => word(kind, from + index)).join(" ");
  const ids = ["first", "second", "kept"];
  for (const id of ids) await record(id, CREATED);
  for (let count = 0; count < 25; count++) for (const id of ids) await record(id, said(words(id, 200 * count)));
  await record("first", ["Rewound", { toPos: 20 }]);
  const indexed = async () => {
    const pages = await storage.db("view_search_data").pluck("block");
    return Buffer.concat([...pages, ...(await storage.db("view_search_idx").pluck("term"))]);
  };
  for (const id of ["first", "second"]) {
    expect((await indexed()).includes(id)).toBe(true);
    const head = await storage.log.head(`conversation-${id}`);
    await storage.log.erase(`conversation-${id}`, head, draft(["ConversationDeleted", { previousHash: head.hash }]));
    await views.follower.catchUp();
    expect((await indexed()).includes(id)).toBe(false);
  }
  expect(await found(word("kept", 7))).toEqual(["kept"]);
});
