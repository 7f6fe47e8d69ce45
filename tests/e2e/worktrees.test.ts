import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { GIT_COMMIT, GIT_STOP } from "../../client/api/git.ts";
import { CONVERSATIONS, FORK } from "../../client/api/operations.ts";
import { groupByWorkspace } from "../../client/api/workspaces.ts";
import { REMOVE_WORKTREE, WORKTREE_LOSSES } from "../../client/api/worktrees.ts";
import { makeFolder } from "../support/repository.ts";
import { call, gate } from "../support/scripted-model.ts";
import { openShell, viewShell } from "../support/shells.ts";
import { startStack } from "../support/stack.ts";
import { KEYS, openTerminal } from "../support/terminal.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack?.close());

const FILES = { "a.txt": "one\n", ".gitignore": ".env\nbuild/\n" };
const write = (path, content) => call("file_write", { path, content });

async function opened(conversation) {
  const { workspaceRoot, worktree } = await conversation.get("workspaceRoot worktree { branch path checkout }");
  const variables = { conversationId: conversation.id };
  return {
    ...conversation,
    ...worktree,
    folder: makeFolder(workspaceRoot),
    losses: async (token) => (await stack.gql(WORKTREE_LOSSES, variables, token)).worktreeLosses,
    remove: (confirmation = null, token = undefined) =>
      stack.gql(REMOVE_WORKTREE, { ...variables, confirmation }, token),
    erase: () => conversation.mutate("deleteConversation", "", ""),
  };
}
const start = async (workspace, input) => opened(await stack.converse(workspace, { worktree: true, ...input }));
async function fork({ id, get }, pos) {
  const { forkConversation } = await stack.gql(FORK, {
    conversationId: id,
    pos: pos ?? (await get("headPos")).headPos,
  });
  return opened(stack.conversation(forkConversation.id));
}
function commit(folder, name) {
  folder.write(name, name);
  folder.git("add", name);
  folder.git("commit", "-qm", `Add ${name}`);
}
const branches = (repository) => repository.git("branch", "--format=%(refname:short)").trim().split("\n");

it("gives agents that start at once a branch and a folder each, and leaves the checkout alone", async () => {
  const repository = stack.repository(FILES, "the 商店");
  repository.write("a.txt", "staged\n");
  repository.git("add", "a.txt");
  repository.write("a.txt", "mine\n");
  const index = readFileSync(repository.path(".git/index"));
  const plain = await stack.converse(repository);
  const agents = await Promise.all([1, 2, 3, 4].map(() => start(repository)));
  const turns = await Promise.all(agents.map((agent) => agent.turn([write("b.txt", agent.id), { text: "Done" }])));

  expect(branches(repository)).toEqual([...agents.map(({ branch }) => branch).sort(), "main"]);
  for (const { id, folder, branch, path } of agents) {
    expect([folder.read("a.txt"), folder.read("b.txt")]).toEqual(["one\n", id]);
    expect(folder.git("branch", "--show-current").trim()).toBe(branch);
    expect([repository.root, stack.home("laptop")].filter((outer) => path.startsWith(`${outer}/`))).toEqual([]);
  }
  expect(JSON.stringify(turns[0].requests)).toContain(`on the branch ${agents[0].branch}`);
  expect(readFileSync(repository.path(".git/index"))).toEqual(index);
  expect(repository.git("status", "--porcelain", "--branch")).toBe("## main\nMM a.txt\n");

  const [group, ...others] = groupByWorkspace((await stack.gql(CONVERSATIONS)).conversations, []);
  expect([group.name, group.conversations.length, group.hints.size, others]).toEqual(["the 商店", 5, 0, []]);
  expect((await plain.get("worktree { branch }")).worktree).toBeNull();
  const { outposts } = await stack.gql("{ outposts { workspaces { root } } }");
  expect(outposts[0].workspaces).toEqual([{ root: repository.root }]);
});

it("keeps a subfolder as the root, with the World of an uncommitted pin and the checkout's grants", async () => {
  const repository = stack.repository({ "app/a.txt": "one\n" });
  repository.git("branch", "anima");
  repository.write(".anima/project.json", JSON.stringify({ version: 1, stable_key: "manual:shop" }));
  const app = { root: repository.path("app") };
  const plain = await stack.converse(app, { mode: "ASK" });
  const steps = [call("terminal_run", { command: "touch made" }), { text: "Done" }];
  await plain.send(steps);
  await plain.approve((await plain.event("ApprovalRequested")).data.callId, "ALWAYS");
  await plain.event("TurnEnded");

  const agent = await start(app, { mode: "ASK" });
  await agent.turn(steps);
  expect([agent.folder.root, agent.checkout]).toEqual([`${agent.path}/app`, app.root]);
  const { world } = (await plain.get("state")).state;
  expect(world).not.toBeNull();
  expect((await agent.get("state")).state.world).toEqual(world);
  const losses = await agent.losses();
  expect(losses.untracked.items).toEqual(["app/made"]);
  await agent.remove(losses.confirmation);
  expect(branches(repository)).toEqual(["anima", "main"]);
});

it("says why there can be no worktree, and leaves nothing behind", async () => {
  await expect(start(stack.folder())).rejects.toThrow("is not in a git repository");
  await expect(start(undefined)).rejects.toThrow("needs a workspaceRoot");
  const empty = stack.folder();
  empty.git("init", "-q");
  await expect(start(empty)).rejects.toThrow("has no commit yet");
  const hooked = stack.repository(FILES);
  hooked.write(".git/hooks/post-checkout", "#!/bin/sh\necho No licence >&2\nexit 1\n");
  chmodSync(hooked.path(".git/hooks/post-checkout"), 0o755);
  await expect(start(hooked)).rejects.toThrow("No licence");
  expect([branches(hooked), hooked.git("worktree", "list").trim().split("\n").length]).toEqual([["main"], 1]);
});

it("discards only the work that was listed and confirmed, and only for an operator", async () => {
  const repository = stack.repository(FILES);
  const agent = await start(repository);
  const { folder } = agent;
  commit(folder, "done.txt");
  for (const name of ["a.txt", "new/草稿.txt", ".env", "build/x", "build/y"]) folder.write(name, "precious");
  const listed = await agent.losses();
  expect(listed).toMatchObject({
    uncommitted: { items: ["a.txt"] },
    untracked: { items: ["new/草稿.txt"] },
    ignored: { items: [".env", "build/"] },
    commits: { items: [expect.stringMatching(/^\w+ Add done.txt$/)] },
  });
  const viewer = await stack.createToken("viewer");
  await expect(agent.losses(viewer)).rejects.toMatchObject({ code: "FORBIDDEN" });
  await expect(agent.remove(listed.confirmation, viewer)).rejects.toMatchObject({ code: "FORBIDDEN" });
  await expect(agent.remove()).rejects.toThrow("has work that would be lost");
  folder.write("a.txt", "more precious");
  await expect(agent.remove(listed.confirmation)).rejects.toThrow("has changed since");
  expect(folder.read("a.txt")).toBe("more precious");

  await agent.remove((await agent.losses()).confirmation);
  expect([existsSync(dirname(agent.path)), branches(repository)]).toEqual([false, ["main"]]);
  const { discarded } = (await agent.event("WorktreeRemoved")).data;
  expect(discarded).toEqual({ uncommitted: 1, untracked: 1, ignored: 2, commits: 1 });
  await expect(agent.send("Go on")).rejects.toThrow(`worktree (${agent.branch}) was removed`);
  await expect(agent.remove()).rejects.toThrow("removed already");
});

it("counts commits as work until they are merged, though pushed, detached or without their folder", async () => {
  const repository = stack.repository(FILES);
  const remote = stack.folder();
  remote.git("init", "-q", "--bare");
  repository.git("remote", "add", "origin", remote.root);
  const agent = await start(repository);
  const count = async () => (await agent.losses()).commits.count;
  commit(agent.folder, "pushed.txt");
  agent.folder.git("push", "-q", "origin", "HEAD");
  expect(await count()).toBe(1);
  repository.git("merge", "-q", agent.branch);
  expect((await agent.losses()).confirmation).toBeNull();
  agent.folder.git("switch", "-q", "--detach");
  commit(agent.folder, "detached.txt");
  expect(await count()).toBe(1);
  rmSync(agent.path, { recursive: true });
  expect(await count()).toBe(1);
  await agent.remove((await agent.losses()).confirmation);
  expect([branches(repository), repository.read("pushed.txt")]).toEqual([["main"], "pushed.txt"]);
  expect(repository.git("worktree", "list")).not.toContain(agent.path);
});

it("ends what runs in a worktree, and asks again about what that saved as it ended", async () => {
  const agent = await start(stack.repository(FILES));
  const command = "trap 'echo last > saved; exit' TERM; touch ../ready; sleep 600 & wait";
  const ready = call("terminal_run", { command: "until [ -e ../ready ]; do sleep 0.05; done" });
  await agent.turn([call("terminal_run", { command, background: true }), ready, { text: "Started" }]);
  await expect(agent.remove()).rejects.toThrow("has work that would be lost");
  expect((await agent.losses()).untracked.items).toEqual(["saved"]);
});

it("ends a shell with its worktree, but not for a removal that is refused", async () => {
  const agent = await start(stack.repository(FILES));
  const view = viewShell(stack.connection, await openShell(stack.connection, agent.id));
  await view.run("touch notes; echo made$?", /made0/);
  await expect(agent.remove()).rejects.toThrow("has work that would be lost");
  await view.run("rm notes; echo gone$?", /gone0/);
  await agent.remove();
  await view.ended;
  expect((await agent.event("ShellClosed")).data.cause).toBe("discarded");
  expect(existsSync(agent.path)).toBe(false);
  await expect(openShell(stack.connection, agent.id)).rejects.toThrow("was removed");
});

it("keeps a worktree while a commit runs in it", async () => {
  const repository = stack.repository(FILES);
  repository.git("config", "user.name", "Ada");
  repository.git("config", "user.email", "ada@example.invalid");
  repository.write(".git/hooks/post-commit", `#!/bin/sh\ntouch ${repository.path("started")}; sleep 600\n`);
  chmodSync(repository.path(".git/hooks/post-commit"), 0o755);
  const agent = await start(repository);
  agent.folder.write("a.txt", "two");
  const committed = stack.gql(GIT_COMMIT, { conversationId: agent.id, paths: ["a.txt"], message: "Two" });
  await expect.poll(() => existsSync(repository.path("started"))).toBe(true);
  await expect(agent.remove((await agent.losses()).confirmation)).rejects.toThrow("A commit is running");
  await stack.gql(GIT_STOP, { conversationId: agent.id });
  expect((await committed).gitCommit.ok).toBe(true);
});

it("finds work that git status leaves out: an unwatched file and a submodule's own commit", async () => {
  const repository = stack.repository(FILES);
  const submodule = ["-c", "protocol.file.allow=always", "submodule"];
  repository.git(...submodule, "add", stack.repository(FILES).root, "lib");
  repository.git("commit", "-qm", "Add lib");
  const agent = await start(repository);
  agent.folder.git(...submodule, "update", "--init");
  expect((await agent.losses()).confirmation).toBeNull();
  const lib = makeFolder(agent.folder.path("lib"));
  lib.git("switch", "-qc", "side");
  commit(lib, "inner.txt");
  lib.git("switch", "-q", "--detach", "HEAD~");
  agent.folder.git("update-index", "--assume-unchanged", "a.txt");
  agent.folder.write("a.txt", "hidden");
  const { uncommitted, commits, confirmation } = await agent.losses();
  expect([uncommitted.items, commits.items]).toEqual([["a.txt"], [expect.stringContaining("Add inner.txt")]]);
  await agent.remove(confirmation);
  expect(existsSync(agent.path)).toBe(false);
});

it("shares a worktree with forks and subagents, and waits for their turns", async () => {
  const repository = stack.repository(FILES);
  const agent = await start(repository);
  const goal = stack.script([call("file_read", { path: "here.txt" }), { text: "Read" }]);
  agent.folder.write("here.txt", "only in the worktree");
  const { requests, pos } = await agent.turn([
    call("subagent_run", { agent: "coding-explorer", goal }),
    { text: "Done" },
  ]);
  expect(JSON.stringify(requests)).toContain("only in the worktree");

  const copy = await fork(agent);
  const byPath = await opened(await stack.converse(agent.folder));
  expect([copy.path, byPath.path, byPath.checkout]).toEqual([agent.path, agent.path, repository.root]);
  const held = gate();
  const from = await copy.send([{ text: "Thinking", ...held }]);
  const { confirmation } = await agent.losses();
  await expect(agent.remove(confirmation)).rejects.toThrow("A turn is running");
  held.open();
  await copy.event("TurnEnded", from);
  await agent.remove(confirmation);
  for (const other of [copy, byPath]) await expect(other.send("Go on")).rejects.toThrow("was removed");

  for (const next of [await fork(copy), await fork(agent, pos)]) {
    expect(next.branch).not.toBe(agent.branch);
    expect((await next.turn([write("b.txt", "two"), { text: "Done" }])).outcome).toBe("completed");
    expect([next.folder.read("b.txt"), existsSync(repository.path("b.txt"))]).toEqual(["two", false]);
  }
});

it("removes a worktree with its last conversation, unless it holds work", async () => {
  const repository = stack.repository(FILES);
  const [clean, dirty, ahead] = await Promise.all([1, 2, 3].map(() => start(repository)));
  dirty.folder.write(".env", "KEY=1");
  commit(ahead.folder, "done.txt");
  const copy = await fork(clean);
  for (const agent of [clean, dirty, ahead]) await agent.erase();
  expect(existsSync(clean.path)).toBe(true);
  await copy.erase();
  expect([clean, dirty, ahead].map(({ path }) => existsSync(path))).toEqual([false, true, true]);
  expect(branches(repository)).toEqual([...[dirty.branch, ahead.branch].sort(), "main"]);
});

it("keeps a worktree within the probe's --root, and outside the repository", async () => {
  const [inner, whole] = [stack.repository(FILES, "allowed/shop"), stack.repository(FILES)];
  const probeIn = async (machine, root) => ({
    outpostInstanceId: (await stack.startProbe({ machine, args: ["--root", root] })).instanceId,
  });
  const [wide, narrow] = await Promise.all([probeIn("wide", dirname(inner.root)), probeIn("narrow", whole.root)]);
  const agent = await start(inner, wide);
  expect(dirname(dirname(agent.path))).toBe(`${dirname(inner.root)}/.anima-worktrees`);
  await agent.remove();
  await expect(start(whole, narrow)).rejects.toThrow("Give anima-probe another --root");
});

const flagsFor = ({ root }) => ["coding", "--worktree", "--workspace", root, "--outpost", stack.probe.instanceId];

it("runs --prompt in a worktree, and says where", async () => {
  const repository = stack.repository(FILES);
  const prompt = stack.script([write("b.txt", "two"), { text: "Done" }]);
  const { stdout, stderr } = await stack.client([...flagsFor(repository), "--mode", "auto", "--prompt", prompt]).exited;
  const [, branch, root] = /On the branch (\S+), in (.+)/.exec(stderr);
  expect([stdout, makeFolder(root).read("b.txt"), branches(repository)]).toEqual(["Done\n", "two", [branch, "main"]]);
  expect(repository.git("status", "--porcelain")).toBe("");
});

it("shows the branch in the terminal, removes by a listed code, and keeps no unused worktree", async () => {
  const repository = stack.repository(FILES);
  const terminal = openTerminal(stack, [...flagsFor(repository), "--mode", "auto"]);
  const enter = async (text) => {
    terminal.type(text);
    await terminal.waitFor(() => terminal.screen().includes(`┃ ${text}`));
    terminal.type(KEYS.enter);
  };
  const [branch] = await terminal.waitFor(/anima\/\w{8}/);
  await enter(stack.script([write("b.txt", "two"), { text: "Written" }]));
  await terminal.waitFor(() => terminal.screen().includes("Written") && !terminal.screen().includes("Working"));
  await enter("/worktree remove");
  const [command] = await terminal.waitFor(/\/worktree remove \w{12}/);
  expect(terminal.scrollback()).toMatch(/Untracked files \(1\)\s+b\.txt/);
  await enter("/worktree remove 0000");
  await terminal.waitFor("Nothing was removed");
  await enter(command);
  await terminal.waitFor(`${branch} (removed)`);
  await enter("/new");
  const [next] = await terminal.waitFor(new RegExp(`(?!${branch})anima/\\w{8}`));
  expect(branches(repository)).toEqual([next, "main"]);
  terminal.type(KEYS.ctrlC);
  expect([await terminal.exited, branches(repository)]).toEqual([0, ["main"]]);
});
