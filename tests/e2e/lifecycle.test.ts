import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { isAlive } from "../support/processes.ts";
import { call, gate } from "../support/scripted-model.ts";
import { notOnSqlite, startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.close());

const fork = async (source, args) => stack.conversation((await source.mutate("forkConversation", args)).id);

describe("fork", () => {
  it("gives a valid conversation from every position, and runs nothing again", async () => {
    const folder = stack.folder();
    const source = await stack.converse(folder);
    const tools = [{ name: "terminal_run", args: { command: "echo x >> count" } }, { name: "file_list" }];
    const { pos: last } = await source.turn([{ reasoning: "Hmm", text: "Working", tools }, { text: "Done." }]);
    for (let pos = 1; pos <= last; pos++) {
      const copy = await fork(source, `pos: ${pos}`);
      expect((await copy.get("status")).status).toBe("IDLE");
      expect((await copy.turn([{ text: "Fine." }])).outcome, `at ${pos}`).toBe("completed");
      expect(copy.events.slice(0, pos)).toEqual(source.events.slice(0, pos));
    }
    expect(folder.read("count")).toBe("x\n");
    for (const pos of [0, 9999]) await expect(fork(source, `pos: ${pos}`)).rejects.toMatchObject({ code: "BAD_INPUT" });
  });

  it("moves work to another machine, or to a folder that was renamed (S8)", async () => {
    const [here, there] = [stack.folder({ name: "here" }), stack.folder({ name: "there" })];
    const source = await stack.converse(here);
    const { pos } = await source.turn([{ text: "Remember me." }]);
    const { instanceId } = await stack.startProbe({ machine: "server" });
    const moved = await fork(source, `pos: ${pos} outpostInstanceId: "${instanceId}" workspaceRoot: "${there.root}"`);
    const { results, requests } = await moved.turn([call("file_read", { path: "name" })]);
    expect(results[0].output).toContain("there");
    expect(JSON.stringify(requests[0].body)).toMatch(/Remember me.*moved to another workspace/);
    expect(moved.events.findLast(({ type }) => type === "ToolCallCompleted").actor).toBe(`outpost:${instanceId}`);
    expect((await source.get("workspaceRoot")).workspaceRoot).toBe(here.root);
  });
});

describe("delete", () => {
  const filesWith = (text) =>
    [stack.home(), stack.home("laptop")]
      .flatMap((home) => readdirSync(home, { recursive: true }).map((name) => join(home, name)))
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text));

  it.skipIf(notOnSqlite())("leaves no byte of the content on disk, however the rows were interleaved", async () => {
    const secrets = Array.from({ length: 6 }, (_, index) => `zq${index}xjvsecret`);
    const conversations = await Promise.all(
      secrets.map(async (secret, own) => {
        const conversation = await stack.converse(stack.folder({ old: `${secret} `.repeat(1000) }));
        const steps = Array.from({ length: 12 }, (_, index) => ({
          text: `${secret} `.repeat(1 + ((index * 37 + own * 11) % 60)),
          ...call("terminal_run", { command: `echo ${secret} ${index}` }),
        }));
        await conversation.turn(
          `${secret} ${stack.script([...steps, call("file_write", { path: "old", content: "" })])}`,
        );
        return conversation;
      }),
    );
    for (const [index, conversation] of conversations.entries()) {
      expect(filesWith(secrets[index])).not.toEqual([]);
      expect(await conversation.mutate("deleteConversation", "", "")).toBe(true);
      expect(filesWith(secrets[index])).toEqual([]);
    }
  });

  it("stops the turn and its processes, leaves a tombstone, and keeps a fork whole", async () => {
    const content = "old ".repeat(2000);
    const folder = stack.folder({ big: content });
    const source = await stack.converse(folder);
    const background = call("terminal_run", { command: "echo $$ > pid; exec sleep 300", background: true });
    const wait = call("terminal_run", { command: "until [ -s pid ]; do :; done" });
    const { pos } = await source.turn([call("file_move", { path: "big" }), background, wait]);
    const copy = await fork(source, `pos: ${pos}`);
    await source.event("TextStreamed", await source.send([{ text: "Going", hold: gate().hold }]));
    await source.mutate("deleteConversation", "", "");

    await source.event("ConversationDeleted");
    expect(await source.get("id")).toBeNull();
    expect((await stack.gql(`{ events(conversationId: "${source.id}") { type } }`)).events).toEqual([
      { type: "ConversationDeleted" },
    ]);
    await expect(source.send("again")).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(fork(source, "pos: 1")).rejects.toMatchObject({ code: "NOT_FOUND" });
    expect(isAlive(Number(folder.read("pid")))).toBe(false);
    expect(existsSync(folder.path("big"))).toBe(false);
    await copy.mutate("undoTurn");
    expect(folder.read("big")).toBe(content);
    expect((await stack.run("anima", ["verify"])).code).toBe(0);
  });
});

it("archives, and brings back", async () => {
  const conversation = await stack.converse();
  const listed = async () =>
    (await stack.gql("{ conversations { id } }")).conversations.some(({ id }) => id === conversation.id);
  await conversation.mutate("archiveConversation");
  expect(await listed()).toBe(false);
  await conversation.mutate("archiveConversation", "archived: false");
  expect(await listed()).toBe(true);
});
