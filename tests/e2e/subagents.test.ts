import { existsSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { tagged } from "../../commands/commons/catalogue.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.close());

const delegate = (agent, steps) => ({ name: "subagent_run", args: { agent, goal: stack.script(steps) } });
const toolsOf = ({ body }) => body.tools.map((tool) => tool.function.name);
const childOf = async (parent) => stack.conversation((await parent.event("SubagentStarted")).data.conversationId);

it("explores in a fresh, read-only conversation, which is replayable and counted in the parent's use", async () => {
  const folder = stack.folder({ a: "needle" });
  const parent = await stack.converse(folder);
  const changes = await stack.subscribe("subscription { conversationChanged { platform } }");
  const usage = { prompt_tokens: 100_000, completion_tokens: 1 };
  const steps = [
    call("file_read", { path: "a" }),
    call("file_write", { path: "b", content: "" }),
    { text: "It is in a:1.", usage },
  ];
  const turn = await parent.turn(
    `parent-only words ${stack.script([{ tools: [delegate("coding-explorer", steps)] }])}`,
  );
  expect(turn.results).toMatchObject([{ ok: true, output: "It is in a:1." }]);
  expect(turn.usage.input).toBeGreaterThan(100_000);
  expect(toolsOf(turn.requests[1])).toEqual([
    "file_list",
    "file_read",
    "file_search",
    "agents_md_read",
    "project_context",
  ]);
  expect(JSON.stringify(turn.requests[1].body)).not.toContain("parent-only");
  expect(existsSync(folder.path("b"))).toBe(false);

  const child = await childOf(parent);
  expect((await parent.items())[1].subagentId).toBe(child.id);
  expect((await stack.run("anima", ["replay", child.id])).stdout).toContain("needle");
  expect((await stack.gql("{ conversations { id } }")).conversations).not.toContainEqual({ id: child.id });
  expect(changes.seen).not.toContainEqual({ platform: "subagent" });
  await parent.mutate("deleteConversation", "", "");
  expect(await child.get("id")).toBeNull();
});

it("runs four at once, and the fifth when one has ended", async () => {
  const parent = await stack.converse(stack.folder());
  const gates = Array.from({ length: 5 }, gate);
  await parent.send([{ tools: gates.map(({ hold }) => delegate("coding-explorer", [{ text: "Done.", hold }])) }]);
  await parent.until(() => parent.all("SubagentStarted").length >= 4);
  for (const { conversationId } of parent.all("SubagentStarted"))
    await stack.conversation(conversationId).event("TextStreamed");
  expect(parent.all("SubagentStarted")).toHaveLength(4);
  gates[2].open();
  await parent.until(() => parent.all("SubagentStarted").length === 5);
  for (const { open } of gates) open();
  expect((await parent.event("TurnEnded")).data.outcome).toBe("completed");
});

it("has no more rights than its parent, asks through it, and is undone with it", async () => {
  const folder = stack.folder();
  const parent = await stack.converse(folder, { mode: "PLAN" });
  const write = call("file_write", { path: "a", content: "1" });
  const planned = await parent.turn([{ tools: [delegate("coding-worker", [write])] }]);
  expect(existsSync(folder.path("a"))).toBe(false);
  expect(toolsOf(planned.requests[1])).not.toContain("subagent_run");

  await parent.mutate("configureConversation", "mode: ASK");
  const commands = ["touch denied", "touch allowed"].map((command) => call("terminal_run", { command }));
  const sent = await parent.send([{ tools: [delegate("coding-worker", [write, ...commands])] }]);
  const first = await parent.event("ApprovalRequested");
  expect(first.data.via.args).toEqual({ command: "touch denied" });
  expect((await parent.get("status")).status).toBe("AWAITING_APPROVAL");
  await parent.approve(first.data.callId, "DENY");
  await parent.approve((await parent.event("ApprovalRequested", first.pos)).data.callId);
  await parent.event("TurnEnded", sent);
  expect(["a", "denied", "allowed"].map((name) => existsSync(folder.path(name)))).toEqual([true, false, true]);
  const { undoPreview } = await stack.gql(`{ undoPreview(conversationId: "${parent.id}") { commands } }`);
  expect(undoPreview.commands).toEqual(["touch allowed"]);
  await parent.mutate("undoTurn");
  expect(existsSync(folder.path("a"))).toBe(false);
});

it("is cancelled with its parent", async () => {
  const parent = await stack.converse(stack.folder());
  await parent.send([
    { tools: [delegate("coding-worker", [call("terminal_run", { command: "echo up; sleep 300" })])] },
  ]);
  const child = await childOf(parent);
  await child.event("ToolOutputStreamed");
  await parent.mutate("cancelTurn");
  expect((await child.get("status")).status).toBe("IDLE");
  expect((await parent.event("SubagentFinished")).data.usage.input).toBeGreaterThan(0);
});

it("goes on after a crash, without starting again", async () => {
  const folder = stack.folder();
  const parent = await stack.converse(folder);
  const stalled = { text: "Half", hold: gate().hold, times: 1, next: { text: "Report." } };
  const goal = delegate("coding-worker", [call("terminal_run", { command: "echo x >> count" }), stalled]);
  await parent.send([{ tools: [goal] }]);
  await stack.model.request(({ script, step }) => step === 1 && goal.args.goal.includes(`:${script}]`));
  await stack.habitat.stop("SIGKILL");
  await stack.startHabitat();
  expect((await parent.event("ToolCallCompleted")).data.output).toBe("Report.");
  expect([folder.read("count"), parent.all("SubagentStarted").length]).toEqual(["x\n", 1]);
});

it("shows only the Commons entries that are tagged for the platform", () => {
  const entries = [
    { name: "a", tags: ["coding"] },
    { name: "b", tags: ["chat"] },
    { name: "c", tags: [] },
  ];
  expect(tagged(entries, "coding")).toEqual([entries[0]]);
});
