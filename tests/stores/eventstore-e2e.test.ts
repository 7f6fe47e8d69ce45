import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import * as api from "../../client/api/operations.ts";
import { startEventStore } from "../support/eventstore.ts";
import { addNode } from "../support/nodes.ts";
import { startPostgres } from "../support/postgres.ts";
import { describeWith } from "../support/requires.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

const count = call("terminal_run", { command: "echo x >> count" });
const halfway = () => [count, { text: "Half", hold: gate().hold, times: 1, next: { text: "Whole" } }];

/** The built binaries on the stand-in. Gives the stack and the server, once the suite runs. */
function onStandIn(databaseEnv) {
  const world = {};
  beforeAll(async () => {
    world.server = await startEventStore();
    world.stack = await startStack({ env: { ANIMA_EVENTSTORE_URL: world.server.url, ...(await databaseEnv()) } });
  });
  afterAll(async () => {
    await world.stack.close();
    world.server.stop();
  });

  it("runs a turn, forks it and deletes it, and a rebuild brings nothing back", async () => {
    const { stack } = world;
    const folder = stack.folder();
    const original = await stack.converse(folder);
    const { outcome, pos } = await original.turn([count, { text: "Counted." }]);
    expect([outcome, folder.read("count")]).toEqual(["completed", "x\n"]);
    const fork = stack.conversation((await original.mutate("forkConversation", `pos: ${pos}`)).id);
    await original.turn([{ text: "Confidential" }]);
    await original.mutate("deleteConversation", "", "");
    await stack.habitat.stop();
    for (const command of ["rebuild", "verify"]) expect(await stack.run("anima", [command])).toMatchObject({ code: 0 });
    await stack.startHabitat();
    expect((await stack.gql("{ conversations { id } }")).conversations).toEqual([{ id: fork.id }]);
    expect((await stack.gql('{ conversations(search: "Confidential") { id } }')).conversations).toEqual([]);
    expect((await fork.items()).map(({ text }) => text)).toContain("Counted.");
    expect((await fork.turn([{ text: "Again." }])).outcome).toBe("completed");
  });

  it("exports a conversation, and imports it into another Habitat on the same server", async () => {
    const { stack } = world;
    const conversation = await stack.converse();
    await conversation.turn([{ text: "Carried over." }]);
    writeFileSync(join(stack.root, "moved.jsonl"), (await stack.run("anima", ["export", conversation.id])).stdout);
    const elsewhere = { machine: "elsewhere", env: { ANIMA_DATABASE_URL: "" } };
    expect(await stack.run("anima", ["import", "moved.jsonl"], elsewhere)).toMatchObject({ code: 0 });
    expect((await stack.run("anima", ["replay", conversation.id], elsewhere)).stdout).toContain("Carried over.");
  });

  it("is checked by doctor, and refused by backup", async () => {
    const { stack } = world;
    expect((await stack.run("anima", ["doctor"])).stdout).toMatch(/ok +storage .*(EventStoreDB answers|log answer)/);
    expect((await stack.run("anima", ["backup", "copy.db"])).stderr).toContain("with their own tools");
  });

  it("finishes a turn across a restart of the server, and records that a probe left meanwhile", async () => {
    const { stack, server } = world;
    const folder = stack.folder();
    const conversation = await stack.converse(folder);
    const leaver = await stack.startProbe({ machine: "leaver" });
    const { hold, open } = gate();
    await conversation.send([{ text: "Before", hold, ...count }]);
    await conversation.event("TextStreamed");
    server.stop();
    open();
    // It begins while the server is away, on a socket that stays open.
    const late = stack.watch(conversation.id);
    await leaver.stop();
    await expect(stack.converse()).rejects.toMatchObject({ code: "STORAGE_ERROR", outage: true });
    await stack.habitat.printed(/recording that an outpost left/);
    await server.start();
    await late.event("TurnEnded");
    const outposts = async () => (await stack.gql("{ outposts { instanceId online } }")).outposts;
    await expect.poll(outposts).toContainEqual({ instanceId: leaver.instanceId, online: false });
    expect([(await conversation.event("TurnEnded")).data.outcome, folder.read("count")]).toEqual(["completed", "x\n"]);
  });
  return world;
}

async function expectWhole(conversation, folder) {
  expect((await conversation.event("TurnEnded")).data.outcome).toBe("completed");
  expect([folder.read("count"), (await conversation.items()).at(-1).text]).toEqual(["x\n", "Whole"]);
}

describe("EventStoreDB with SQLite", () => {
  const world = onStandIn(async () => ({}));

  it("resumes a turn after kill -9, and never shows a fork that the kill cut off", async () => {
    const { stack, server } = world;
    const folder = stack.folder();
    const conversation = await stack.converse(folder);
    await conversation.send(halfway());
    const { pos } = await conversation.event("TextStreamed");
    const list = async () => (await stack.gql("{ conversations { id } }")).conversations.map(({ id }) => id).sort();
    const before = await list();
    await new Promise((reached) => {
      server.fault = (_, events) => {
        if (!events.some(({ type }) => type === "ConversationForked")) return undefined;
        reached();
        return "hang";
      };
      conversation.mutate("forkConversation", `pos: ${pos}`).catch(() => {});
    });
    await stack.habitat.stop("SIGKILL");
    server.fault = undefined;
    await stack.startHabitat();
    await expectWhole(conversation, folder);
    expect(await list()).toEqual(before);
  });
});

describeWith("postgres", "EventStoreDB with PostgreSQL", (program) => {
  let postgres;
  afterAll(() => postgres.close());
  const world = onStandIn(async () => {
    postgres = await startPostgres(program);
    return { ANIMA_DATABASE_URL: await postgres.createDatabase() };
  });

  it("shows a turn that another node runs, and finishes it when that node is killed", async () => {
    const { stack } = world;
    const doomed = await addNode(stack, "node2");
    const folder = stack.folder();
    const conversation = await stack.converse(folder);
    const message = { conversationId: conversation.id, text: stack.script(halfway()), requestId: crypto.randomUUID() };
    await doomed.connection.request(api.SEND_MESSAGE, message);
    await conversation.event("TextStreamed");
    await doomed.stop("SIGKILL");
    await expectWhole(conversation, folder);
  });
});
