import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { isAlive } from "../support/processes.ts";
import { call, gate, textOf } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.close());

const open = async (files = {}, input = {}) => {
  const folder = stack.folder(files);
  return Object.assign(await stack.converse(folder, input), { folder });
};

describe("a step", () => {
  it("streams reasoning and text as few events, and sends reasoning back with its call (L11)", async () => {
    const conversation = await open();
    const text = "字".repeat(5000);
    const { requests } = await conversation.turn([
      { reasoning: "Let me look.", ...call("file_list") },
      { text, chunks: 5000 },
    ]);
    const pieces = conversation.all("TextStreamed");
    expect(pieces.map((piece) => piece.text).join("")).toBe(text);
    expect(pieces.length).toBeLessThan(500);
    expect(JSON.stringify(requests[1].body.messages[2])).toContain("Let me look.");
    expect((await conversation.items()).map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant"]);
  });

  it("keeps the system prompt and tools under 10 KB, and each request a prefix of the next (L18)", async () => {
    const { requests } = await (await open({ a: "1" })).turn([call("file_read", { path: "a" }), { text: "Done." }]);
    const [first, second] = requests.map(({ body }) => body);
    expect(requests[0].bytes).toBeLessThan(10_000);
    expect(second.tools).toEqual(first.tools);
    expect(second.messages.slice(0, first.messages.length)).toEqual(first.messages);
  });

  it("applies two patches to one file in call order, with a read between them (E3)", async () => {
    const conversation = await open({ f: "one\n" });
    const patch = (old_string, new_string) => ({ name: "file_patch", args: { path: "f", old_string, new_string } });
    const tools = [patch("one", "two"), { name: "file_read", args: { path: "f" } }, patch("two", "three")];
    const { results } = await conversation.turn([{ tools }]);
    expect(results[1].output).toContain("two");
    expect(conversation.folder.read("f")).toBe("three\n");
  });

  it("returns parallel reads to the model in call order", async () => {
    const names = [..."abcdefgh"];
    const conversation = await open(Object.fromEntries(names.map((name) => [name, `content of ${name}`])));
    const tools = [
      { name: "file_search", args: { pattern: "of a" } },
      ...names.map((path) => ({ name: "file_read", args: { path } })),
    ];
    const { requests, results } = await conversation.turn([{ tools }]);
    const sent = requests[1].body.messages.filter(({ role }) => role === "tool").map(textOf);
    expect(sent).toEqual(["a", ...names].map((name) => expect.stringContaining(`content of ${name}`)));
    // The search starts a process, so only reads that did not wait for it can finish before it.
    expect(results[0].callId).not.toBe(conversation.all("ToolCallRequested")[0].callId);
  });

  it.each([
    [
      "cut-off arguments (L4)",
      { tools: [{ name: "file_write", raw: '{"path":"f","content":"ab' }], finish: "length" },
      "cut off",
    ],
    [
      "malformed arguments (L4)",
      { tools: [{ name: "file_write", raw: '{"path":"f","content":"ab"' }], finish: "stop" },
      "valid JSON",
    ],
    ["wrong arguments", call("file_write", { path: "f" }), "content"],
    ["oversized arguments", call("file_write", { path: "f", content: "x".repeat(2 ** 20) }), "smaller pieces"],
    ["an unknown tool", call("write.file", {}), "The tools are: file_list"],
  ])("tells the model about %s, and runs nothing", async (_, step, advice) => {
    const conversation = await open();
    const { results, outcome } = await conversation.turn([step, { text: "Sorry." }]);
    expect(results).toMatchObject([{ ok: false, output: expect.stringContaining(advice) }]);
    expect(outcome).toBe("completed");
    expect(() => conversation.folder.read("f")).toThrow();
  });

  it("never sends an empty message or result (L2)", async () => {
    const conversation = await open();
    await conversation.turn([call("terminal_run", { command: "mkdir quiet" }), { text: "" }]);
    expect((await conversation.items()).at(-1).text).toContain("empty answer");
    expect((await conversation.turn([{ text: "Fine." }])).outcome).toBe("completed");
  });

  it("shows a command's output while it runs", async () => {
    const conversation = await open();
    execFileSync("mkfifo", [conversation.folder.path("go")]);
    await conversation.send([call("terminal_run", { command: "echo early; cat go" })]);
    expect((await conversation.event("ToolOutputStreamed")).data.text).toBe("early\n");
    expect((await conversation.items()).at(-1)).toMatchObject({ state: "running", live: "early\n" });
    conversation.folder.write("go", "late\n");
    expect((await conversation.event("ToolCallCompleted")).data.output).toContain("early\nlate");
  });

  it("warns about a loop and then pauses, but not when the results change (L15)", async () => {
    const conversation = await open({ a: "a", b: "b" });
    const cycle = (steps) => Array.from({ length: 8 }, () => steps).flat();
    const stuck = await conversation.turn(cycle([call("file_read", { path: "a" }), call("file_read", { path: "b" })]));
    expect(stuck).toMatchObject({
      outcome: "failed",
      error: expect.stringContaining("Paused"),
      results: { length: 10 },
    });
    expect(textOf(stuck.requests[6].body.messages.at(-1))).toContain("Change the approach");
    const progress = await conversation.turn(cycle([call("terminal_run", { command: "echo x >> a; wc -l a" })]));
    expect(progress.outcome).toBe("completed");
    expect(conversation.all("NoticeAdded")).toHaveLength(1);
  });
});

describe("retries", () => {
  it("asks again for an answer that broke off, and doubles nothing (L5)", async () => {
    const conversation = await open();
    const cut = { text: "Half", drop: true, times: 1, next: { text: "Whole" } };
    const { requests, results } = await conversation.turn([call("terminal_run", { command: "echo x >> f" }), cut]);
    expect(requests[2].body).toEqual(requests[1].body);
    expect(results).toHaveLength(1);
    const answers = (await conversation.items())
      .filter(({ state }) => state === "done" || state === "stopped")
      .slice(1);
    expect(answers).toMatchObject([
      { role: "abandoned", text: "Half" },
      { role: "assistant", text: "Whole" },
    ]);
  });

  it("gives up on a spent quota at once, and on a lasting 500 after five retries (L6)", async () => {
    const conversation = await open();
    const quota = await conversation.turn([{ status: 429, headers: { "retry-after": "1382400" } }]);
    expect(quota).toMatchObject({ outcome: "failed", requests: { length: 1 } });
    const broken = await conversation.turn([{ status: 500, headers: { "retry-after": "0" } }]);
    expect(broken).toMatchObject({ outcome: "failed", requests: { length: 6 } });
  });

  it("shows the wait that a 429 asks for, which a cancel ends (L7)", async () => {
    const conversation = await open();
    await conversation.send([{ status: 429, headers: { "retry-after": "30" } }]);
    expect((await conversation.event("ModelAbandoned")).data.retryInMs).toBe(30_000);
    expect((await conversation.items()).at(-1).text).toContain("Trying again in 30 s");
    expect((await conversation.mutate("cancelTurn")).status).toBe("IDLE");
  });
});

describe("the user, during a turn", () => {
  it("steers it at the next step, after that step's results", async () => {
    const conversation = await open();
    const { hold, open: release } = gate();
    await conversation.send([{ text: "Looking", hold, ...call("file_list") }, { text: "Done." }]);
    await conversation.event("TextStreamed");
    await conversation.send("also check the docs");
    release();
    await conversation.event("TurnEnded");
    const { body } = await stack.model.request((request) =>
      JSON.stringify(request.body).includes("also check the docs"),
    );
    expect(body.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "user"]);
    expect(conversation.all("TurnStarted")).toHaveLength(1);
  });

  it("is answered even when the message arrives during the last answer", async () => {
    const conversation = await open();
    const { hold, open: release } = gate();
    await conversation.send([{ text: "First", hold }]);
    await conversation.event("TextStreamed");
    await conversation.send([{ text: "Second" }]);
    release();
    await conversation.event("TurnEnded");
    expect((await conversation.items()).at(-1).text).toBe("Second");
  });

  it("queues a message for the next turn, and a repeated request changes nothing", async () => {
    const conversation = await open();
    const { hold, open: release } = gate();
    await conversation.send([{ text: "First", hold }]);
    const later = stack.script([{ text: "Later" }]);
    for (let count = 0; count < 2; count++) await conversation.send(later, { queue: true, requestId: "r1" });
    release();
    await conversation.event("TurnEnded", (await conversation.event("TurnEnded")).pos);
    await conversation.send(later, { requestId: "r1" });
    expect((await conversation.items()).map(({ role }) => role)).toEqual(["user", "assistant", "user", "assistant"]);
  });

  it("cancels a command, keeping its output, and every call gets a result (L1, T2)", async () => {
    const conversation = await open();
    const tools = [
      { name: "terminal_run", args: { command: "echo $$; exec sleep 300" } },
      { name: "file_write", args: { path: "never", content: "" } },
    ];
    await conversation.send([{ tools }]);
    const pid = Number((await conversation.event("ToolOutputStreamed")).data.text);
    await conversation.mutate("cancelTurn");
    expect((await conversation.event("TurnEnded")).data.outcome).toBe("cancelled");
    expect(conversation.all("ToolCallCompleted").map(({ output }) => output)).toEqual([
      expect.stringContaining(String(pid)),
      expect.stringContaining("Not run"),
    ]);
    expect(isAlive(pid)).toBe(false);
    expect((await conversation.turn([{ text: "Fine." }])).outcome).toBe("completed");
  });

  it("cancels during reasoning, and the next request is valid (L2)", async () => {
    const conversation = await open();
    await conversation.send([{ reasoning: "Hmm", hold: gate().hold }]);
    await conversation.event("ReasoningStreamed");
    await conversation.mutate("cancelTurn");
    expect((await conversation.turn([{ text: "Fine." }])).outcome).toBe("completed");
  });

  it("answers a question, and sees the plan", async () => {
    const conversation = await open();
    const items = [{ content: "Ask", status: "in_progress" }];
    await conversation.send([
      call("todo_write", { items }),
      call("ask_user", { question: "Which?", options: ["a", "b"] }),
    ]);
    const { callId } = (await conversation.event("QuestionAsked")).data;
    expect(await conversation.get("status state")).toMatchObject({
      status: "AWAITING_ANSWER",
      state: { todos: items },
    });
    await conversation.mutate("answerQuestion", `callId: "${callId}" answer: "b"`);
    await conversation.event("TurnEnded");
    expect(conversation.all("ToolCallCompleted")[1]).toMatchObject({ ok: true, output: "b" });
  });
});

it("never touches the repository's own .git, submodules included (S2)", async () => {
  const [library, repository] = [stack.repository({ lib: "1" }), stack.repository({ a: "1" })];
  repository.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "vendor");
  const fingerprint = () =>
    execFileSync("find", [".git", "-printf", "%p %s %T@\\n"], { cwd: repository.root, encoding: "utf8" });
  const before = fingerprint();
  const conversation = await stack.converse(repository);
  const { results } = await conversation.turn(
    ["a", "vendor/lib"].map((path) => call("file_write", { path, content: "2" })),
  );
  await conversation.mutate("undoTurn");
  expect(results.map(({ ok }) => ok)).toEqual([true, true]);
  expect(fingerprint()).toBe(before);
});

describe("a conversation", () => {
  it("gets its title from the model without holding up the turn", async ({ onTestFinished }) => {
    const { aside } = stack.model;
    onTestFinished(() => void Object.assign(stack.model, { aside }));
    const { hold, open: release } = gate();
    stack.model.aside = () => ({ text: '**Title:** "Fix the adder."\nMore', hold });
    const conversation = await open();
    expect((await conversation.turn([{ text: "Done." }])).outcome).toBe("completed");
    expect((await conversation.get("title")).title).toBeNull();
    release();
    expect((await conversation.event("TitleSet")).data.title).toBe("Fix the adder");
  });

  it("has no file or terminal tool without a workspace", async () => {
    const { requests, results } = await (await stack.converse()).turn([call("file_read", { path: "/etc/passwd" })]);
    const tools = requests[0].body.tools.map((tool) => tool.function.name);
    expect(tools.filter((name) => /^(file|terminal|agents_md)_/.test(name))).toEqual([]);
    expect(results).toMatchObject([{ ok: false, output: expect.stringContaining("no workspace") }]);
  });

  it("shares one probe with another, each in its own repository", async () => {
    const both = await Promise.all([open({ name: "first" }), open({ name: "second" })]);
    const turns = await Promise.all(both.map((one) => one.turn([call("terminal_run", { command: "cat name" })])));
    expect(turns.map(({ results }) => results[0].output)).toEqual([
      expect.stringMatching(/^first/),
      expect.stringMatching(/^second/),
    ]);
  });

  it("uses the model and effort chosen for it", async () => {
    const conversation = await open({}, { model: "openai-compatible/other", effort: "HIGH" });
    expect((await conversation.turn([{ text: "1" }])).requests[0].body).toMatchObject({
      model: "other",
      reasoning_effort: "high",
    });
    await conversation.mutate("configureConversation", "model: null effort: null");
    expect((await conversation.turn([{ text: "2" }])).requests[0].body.model).toBe("scripted");
  });
});
