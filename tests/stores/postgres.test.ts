import { afterAll, beforeAll, expect, it } from "vitest";
import { EMPTY_HEAD } from "../../events/log.ts";
import { openStorage } from "../../events/storage.ts";
import { startPostgres } from "../support/postgres.ts";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { logContract, note } from "./log-contract.ts";

describeWith("postgres", "PostgreSQL", (program) => {
  let postgres;
  let nodes;
  beforeAll(async () => {
    postgres = await startPostgres(program);
    const databaseUrl = await postgres.createDatabase();
    // At once, as nodes do that start together on an empty database.
    nodes = await Promise.all([1, 2, 3].map(() => openStorage({ databaseUrl })));
  });
  afterAll(async () => {
    await Promise.all(nodes.map((node) => node.close()));
    await postgres.close();
  });

  logContract("PostgreSQL", () => nodes[0]);

  it("never lets a follower skip an event, though writers take different times to commit", async () => {
    const [{ db, log }] = nodes;
    // Each transaction dawdles after it has drawn its sequence number, so without turns they would commit out of order.
    await db.raw(`create function dawdle() returns trigger language plpgsql as 'begin perform pg_sleep(random() / 200); return null; end';
      create trigger dawdle after insert on events for each statement execute function dawdle()`);
    let writing = true;
    const writers = Promise.all(
      nodes.map(async (node, index) => {
        for (let count = 0, head = EMPTY_HEAD; count < 60; count++)
          [head] = await node.log.append(`slow-${index}`, head, [note("")]);
      }),
    ).finally(() => (writing = false));
    let seen = 0;
    for (let cursor = null, last = false; ;) {
      last = !writing;
      const batch = await log.readAll(cursor, 100);
      cursor = batch.cursor;
      seen += batch.events.filter(({ stream }) => stream.startsWith("slow-")).length;
      if (last && batch.events.length === 0) break;
    }
    await writers;
    expect(seen).toBe(180);
  });

  it("takes over a SQLite home, with its tokens, outposts and blobs, by one command", async ({ onTestFinished }) => {
    const stack = await startStack();
    onTestFinished(() => stack.close());
    const content = "large ".repeat(2000);
    const folder = stack.folder({ large: content });
    const conversation = await stack.converse(folder);
    await conversation.turn([call("file_move", { path: "large" }), { text: "迁移完成" }]);
    await (await stack.converse()).mutate("deleteConversation", "", "");
    const items = await conversation.items();
    const env = { ANIMA_DATABASE_URL: await postgres.createDatabase() };
    const copy = () => stack.run("anima", ["copy-to-postgres"], { env });
    expect((await copy()).stderr).toContain("already running");
    await stack.habitat.stop();
    expect(await copy()).toMatchObject({ code: 0, stdout: expect.stringContaining("Copied and verified") });
    expect((await copy()).stderr).toContain("already holds a Habitat");

    await stack.startHabitat({ env });
    expect(await conversation.items()).toEqual(items);
    expect((await stack.gql('{ conversations(search: "迁移") { id } }')).conversations).toEqual([
      { id: conversation.id },
    ]);
    await conversation.turn([call("file_list")]);
    await conversation.mutate("undoTurn");
    expect(folder.read("large")).toBe(content);

    expect((await stack.run("anima", ["rebuild"], { env })).stderr).toContain("is serving");
    expect((await stack.run("anima", ["backup", `${stack.home("restored")}/anima.db`], { env })).code).toBe(0);
    expect((await stack.run("anima", ["replay", conversation.id], { machine: "restored" })).stdout).toContain(
      "Undid the edits",
    );
  });
});
