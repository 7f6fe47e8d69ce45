import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { COMPACT, RETRY_TURN } from "../../client/api/composing.ts";
import { GIT_COMMIT } from "../../client/api/git.ts";
import { LiveConversation } from "../../client/api/live-conversation.ts";
import * as api from "../../client/api/operations.ts";
import { MODEL_SETTINGS, SAVE_PROVIDER } from "../../client/api/settings.ts";
import { OPEN_SHELL, WRITE_SHELL } from "../../client/api/shells.ts";
import { addNode } from "../support/nodes.ts";
import { startPostgres } from "../support/postgres.ts";
import { describeWith } from "../support/requires.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

// The stack's own node holds the probe and every watcher. Turns are started on other nodes, which therefore run them.
describeWith("postgres", "several Habitat nodes", (program) => {
  let postgres;
  let stack;
  let other;
  const sendOn = (node, { id }, steps) =>
    node.connection.request(api.SEND_MESSAGE, {
      conversationId: id,
      text: stack.script(steps),
      requestId: crypto.randomUUID(),
    });
  const count = call("terminal_run", { command: "echo x >> count" });
  beforeAll(async () => {
    postgres = await startPostgres(program);
    stack = await startStack({ env: { ANIMA_DATABASE_URL: await postgres.createDatabase() } });
    other = await addNode(stack, "node2");
  });
  afterAll(async () => {
    await stack.close();
    await postgres.close();
  });

  it("run a turn on one node with its probe, approval and subscribers on another", async () => {
    const changes = await stack.subscribe(api.CONVERSATION_CHANGED, {}, other.connection);
    const folder = stack.folder({ a: "one" });
    const conversation = await stack.converse(folder, { mode: "ASK" });
    const reads = { tools: [{ name: "file_read", args: { path: "a" } }, { name: "file_list" }] };
    await sendOn(other, conversation, [reads, count, { text: "Done." }]);
    await changes.until(({ id, status }) => id === conversation.id && status === "AWAITING_APPROVAL");
    await conversation.approve((await conversation.event("ApprovalRequested")).data.callId);
    expect((await conversation.event("TurnEnded")).data.outcome).toBe("completed");
    expect([folder.read("count"), conversation.all("ModelRequested").length]).toEqual(["x\n", 3]);
  });

  it("forward a request that is never stored, however large", async () => {
    const content = "大きい line of text\n".repeat(15_000);
    const conversation = await stack.converse(stack.folder({ large: content }));
    const { outpostExec } = await other.connection.request(api.OUTPOST_EXEC, {
      conversationId: conversation.id,
      tool: "file_read",
      args: { path: "large" },
    });
    expect(outpostExec.data.text).toBe(content);
  });

  it("take messages and a cancel from another node without losing the streaming answer", async () => {
    const conversation = await stack.converse();
    await sendOn(other, conversation, [{ text: "word ".repeat(2000), chunks: 2000, delayMs: 2, hold: gate().hold }]);
    await conversation.event("TextStreamed");
    for (let index = 0; index < 25; index++) await conversation.send(`steer ${index}`);
    await conversation.mutate("cancelTurn");
    await conversation.event("TurnEnded");
    expect(conversation.all("ModelRequested")).toHaveLength(1);
    expect(conversation.all("TurnClaimed")).toHaveLength(1);
  });

  it("start no turn and no second undo while another node undoes", async () => {
    const folder = stack.folder({ a: "one" });
    const conversation = await stack.converse(folder);
    await conversation.turn([call("file_move", { path: "a", to: "b" })]);
    const variables = { conversationId: conversation.id };
    const underWay = { code: "CONFLICT", message: expect.stringContaining("under way") };
    stack.probe.child.kill("SIGSTOP");
    onTestFinished(() => void stack.probe.child.kill("SIGCONT"));
    // Whichever gets in first waits for the probe.
    const undos = [stack.connection, other.connection].map((node) => node.request(api.UNDO_TURN, variables));
    await expect(Promise.race(undos)).rejects.toMatchObject(underWay);
    for (const node of [stack, other]) {
      await expect(sendOn(node, conversation, [])).rejects.toMatchObject(underWay);
      await expect(node.connection.request(COMPACT, { ...variables, focus: "" })).rejects.toMatchObject(underWay);
      await expect(node.connection.request(RETRY_TURN, variables)).rejects.toMatchObject(underWay);
    }
    stack.probe.child.kill("SIGCONT");
    await Promise.any(undos);
    expect(folder.read("a")).toBe("one");
    for (const node of [stack, other]) await sendOn(node, conversation, [{ text: "Free again." }]);
  });

  it("serve a commit, a shell, a deletion and a revocation, wherever each request lands", async () => {
    const repo = stack.repository({ a: "one" });
    repo.git("config", "user.name", "Ada");
    repo.git("config", "user.email", "ada@example.invalid");
    repo.write("a", "two");
    const conversation = await stack.converse(repo);
    const conversationId = conversation.id;
    await other.connection.request(GIT_COMMIT, { conversationId, paths: ["a"], message: "From afar" });
    expect(repo.git("log", "-1", "--format=%s")).toContain("From afar");

    const { openShell: shell } = await other.connection.request(OPEN_SHELL, { conversationId, cols: 80, rows: 24 });
    await stack.connection.request(WRITE_SHELL, { shell, writer: "w", serial: 0, text: "exit\r" });
    await conversation.event("ShellClosed");

    await sendOn(other, conversation, [{ text: "Never ends", hold: gate().hold }]);
    await conversation.event("TextStreamed");
    await conversation.mutate("deleteConversation", "", "");
    await expect(sendOn(other, conversation, [])).rejects.toMatchObject({ code: "NOT_FOUND" });

    const { createToken } = await stack.gql('mutation { createToken(role: "viewer", name: "guest") }');
    const guest = await stack.connect(createToken).socket();
    await other.connection.request('mutation { revokeToken(name: "guest") }', {});
    expect(await guest.closed).toMatchObject({ code: "UNAUTHENTICATED" });
  });

  it("keep every provider that they save at the same moment", async () => {
    const names = Array.from({ length: 10 }, (_, index) => `local${index}`);
    const nodes = [stack.connection, other.connection];
    await Promise.all(
      names.map((name, index) =>
        nodes[index % 2].request(SAVE_PROVIDER, { input: { name, baseUrl: `${stack.url}/unused`, model: "m" } }),
      ),
    );
    for (const node of nodes) {
      const saved = async () =>
        (await node.request(MODEL_SETTINGS, {})).modelSettings.providers.map(({ name }) => name);
      await expect.poll(saved).toEqual(expect.arrayContaining(names));
    }
  });

  it("finish the turn of a node that was killed, in mid-command and in mid-answer, and run nothing twice", async () => {
    const doomed = await addNode(stack, "node3");
    const [busy, talking] = [stack.folder(), stack.folder()];
    execFileSync("mkfifo", [busy.path("go")]);
    const [first, second] = await Promise.all([stack.converse(busy), stack.converse(talking)]);
    await sendOn(doomed, first, [call("terminal_run", { command: "echo x >> count; echo up; cat go" })]);
    await sendOn(doomed, second, [count, { text: "Half", hold: gate().hold, times: 1, next: { text: "Whole" } }]);
    await Promise.all([first.event("ToolOutputStreamed"), second.event("TextStreamed")]);
    await doomed.stop("SIGKILL");
    busy.write("go", "");
    for (const conversation of [first, second])
      expect((await conversation.event("TurnEnded")).data.outcome).toBe("completed");
    expect([busy.read("count"), talking.read("count")]).toEqual(["x\n", "x\n"]);
    expect((await second.items()).at(-1).text).toBe("Whole");
  });

  it("fence a node that froze and wakes after its turn was taken", async () => {
    const frozen = await addNode(stack, "node4");
    const folder = stack.folder();
    const conversation = await stack.converse(folder);
    const [stale, taken] = [gate(), gate()];
    await sendOn(frozen, conversation, [
      { text: "Old", ...count, hold: stale.hold, times: 1, next: { text: "New", ...count, hold: taken.hold } },
    ]);
    await conversation.event("TextStreamed");
    frozen.child.kill("SIGSTOP");
    stale.open();
    await conversation.until(({ data }) => data.text === "New");
    frozen.child.kill("SIGCONT");
    await frozen.printed(/listening to the database/);
    taken.open();
    await conversation.event("TurnEnded");
    expect([folder.read("count"), conversation.all("ToolCallRequested").length]).toEqual(["x\n", 1]);
    await frozen.stop();
  });

  it("notice that a killed node's outposts are away, and take them back on any node", async () => {
    const doomed = await addNode(stack, "node5");
    const probe = await stack.startProbe({ machine: "server", env: { ANIMA_HABITAT_URL: doomed.url } });
    const conversation = await stack.converse(stack.folder({ a: "found" }), { outpostInstanceId: probe.instanceId });
    await doomed.stop("SIGKILL");
    await conversation.send([call("file_read", { path: "a" })]);
    await conversation.event("OutpostAwaited");
    await probe.stop();
    await stack.startProbe({ machine: "server", env: { ANIMA_HABITAT_URL: other.url } });
    expect((await conversation.event("ToolCallCompleted")).data.output).toContain("found");
  });

  it("ride out a crash of the database", async () => {
    const folder = stack.folder();
    const conversation = await stack.converse(folder);
    const { hold, open } = gate();
    await sendOn(other, conversation, [
      count,
      { text: "Before", hold, ...call("terminal_run", { command: "echo y >> count" }) },
    ]);
    await conversation.event("TextStreamed");
    await postgres.stop("SIGQUIT");
    open();
    await expect(conversation.get("id")).rejects.toMatchObject({ code: "STORAGE_ERROR" });
    // A page that opens just now, and a subscription that resumes just now.
    const live = new LiveConversation(other.connection, conversation.id);
    const left = new AbortController();
    onTestFinished(() => left.abort());
    const variables = { conversationId: conversation.id, afterPos: 0 };
    const types = [];
    const heard = ({ conversationEvents }) => types.push(...conversationEvents.map(({ type }) => type));
    void live.follow(left.signal);
    void other.connection.follow(api.CONVERSATION_EVENTS, () => variables, heard, left.signal);
    await expect.poll(() => other.connection.status.problem).toContain("storage is unavailable");
    await postgres.start();
    await expect.poll(() => types).toContain("TurnEnded");
    await expect.poll(() => live.snapshot).toMatchObject({ loaded: true, state: { turn: null } });
    expect((await conversation.event("TurnEnded")).data.outcome).toBe("completed");
    expect(folder.read("count")).toBe("x\ny\n");
    expect((await stack.run("anima", ["verify"])).code).toBe(0);
  });
});
