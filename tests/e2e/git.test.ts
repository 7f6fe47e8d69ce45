import { once } from "node:events";
import { chmodSync, existsSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import * as api from "../../client/api/git.ts";
import { AUDIT } from "../../client/api/inspection.ts";
import { startLink } from "../support/link.ts";
import { makeFolder } from "../support/repository.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
  writeFileSync(join(stack.root, "laptop/.gitconfig"), "[user]\nname = Ada\nemail = ada@example.invalid\n");
});
afterAll(() => stack.close());

async function open(folder, input) {
  const conversation = await stack.converse(folder, input);
  const ask = async (operation, variables, token) =>
    Object.values(await stack.gql(operation, { conversationId: conversation.id, ...variables }, token))[0];
  const status = () => ask(api.GIT_STATUS);
  return {
    conversation,
    ask,
    status,
    paths: async () => (await status()).files.map(({ path }) => path),
    diff: (path, from) => ask(api.GIT_DIFF, { path, from }),
    commit: (paths, message = "Change") => ask(api.GIT_COMMIT, { paths, message }),
    push: () => ask(api.GIT_PUSH),
    audit: async () => (await ask(AUDIT, { limit: 50 })).entries.reverse(),
  };
}
function program(folder, path, body) {
  folder.write(path, `#!/bin/sh\n${body}\n`);
  chmodSync(folder.path(path), 0o755);
  return folder.path(path);
}
function withRemote(repository) {
  const remote = stack.folder();
  remote.git("init", "-q", "--bare", "-b", "main");
  repository.git("remote", "add", "origin", remote.root);
  return remote;
}
const committed = (repository) =>
  repository.git("show", "-z", "--format=", "--name-only", "--no-renames").split("\0").filter(Boolean);
const index = (repository) => repository.git("ls-files", "--stage", "-z");

describe("status and diffs", () => {
  it("shows every kind of change, a command's too, and commits them", async () => {
    const repo = stack.repository({ edit: "one\n", gone: "bye\n", old: "a\nb\nc\nd\ne\n", bin: "\0a", run: "x\n" });
    const git = await open(repo);
    const command =
      "echo two > edit; rm gone; git mv old new; echo f >> new; printf '\\0b' > bin; chmod +x run; mkdir d; echo hi > d/n";
    await git.conversation.turn([call("terminal_run", { command }), { text: "Done." }]);
    symlinkSync("edit", repo.path("link"));
    const status = await git.status();
    expect(status).toMatchObject({ branch: "main", upstream: null, unfinished: null, cut: false });
    expect(status.files.map(({ path, from, staged, unstaged }) => [path, from, staged, unstaged])).toEqual([
      ["bin", null, null, "modified"],
      ["edit", null, null, "modified"],
      ["gone", null, null, "deleted"],
      ["new", "old", "renamed", "modified"],
      ["run", null, null, "modified"],
      ["d/n", null, null, "untracked"],
      ["link", null, null, "untracked"],
    ]);
    expect(await Promise.all(status.files.map(({ path, from }) => git.diff(path, from)))).toMatchObject([
      { hunks: "", withheld: "binary" },
      { hunks: "@@ -1 +1 @@\n-one\n+two\n" },
      { hunks: "@@ -1 +0,0 @@\n-bye\n" },
      { hunks: "@@ -3,3 +3,4 @@ b\n c\n d\n e\n+f\n" },
      { hunks: "", withheld: null },
      { hunks: "@@ -0,0 +1 @@\n+hi\n" },
      { hunks: "@@ -0,0 +1 @@\n+edit\n" },
    ]);
    expect(await git.commit(await git.paths())).toMatchObject({
      ok: true,
      summary: expect.not.stringContaining("hook"),
    });
    expect(repo.git("status", "--porcelain")).toBe("");
    expect(repo.git("log", "-1", "--format=%an <%ae>")).toBe("Ada <ada@example.invalid>\n");
  });

  it("takes odd names literally, on an unborn branch", async () => {
    const odd = ["-", "--all", "*.txt", ":(top)x", "[a].txt", "a b ", "line\nbreak", 'q"\\', "文件é"];
    const repo = stack.folder({ "a.txt": "no\n", ...Object.fromEntries(odd.map((name, at) => [name, `${at}\n`])) });
    const git = await open(repo);
    expect(await git.status()).toBe(null);
    repo.git("init", "-q", "-b", "main");
    repo.git("add", "a.txt");
    expect(await git.status()).toMatchObject({ branch: "main", head: null });
    expect((await git.diff("a.txt")).hunks).toContain("+no");
    for (const [at, name] of odd.entries()) expect((await git.diff(name)).hunks).toBe(`@@ -0,0 +1 @@\n+${at}\n`);
    expect((await git.push()).output).toContain("no commit");
    expect((await git.commit(odd, "--amend\n\n# $(kept)")).ok).toBe(true);
    expect(committed(repo).sort()).toEqual(odd.toSorted());
    expect(repo.git("log", "--format=%B").trim()).toBe("--amend\n\n# $(kept)");
    expect(repo.git("status", "--porcelain")).toBe("A  a.txt\n");
  });

  it("runs none of the repository's programs to look, and leaves the index alone", async () => {
    const files = { ".gitattributes": "a filter=x=y diff=d\nb filter=p\nc filter=p\n", a: "1\n", b: "1\n" };
    const repo = stack.repository(files);
    const inner = makeFolder(repo.path("inner"), files);
    for (const args of [
      ["init", "-q"],
      ["add", "."],
      ["commit", "-qm", "Inner"],
    ])
      inner.git(...args);
    repo.git("add", "inner");
    repo.git("commit", "-qm", "Submodule");
    const outside = stack.folder();
    const mark = program(outside, "mark", `touch ${outside.path("ran")}; cat`);
    for (const each of [repo, inner]) {
      const keys = ["filter.x=y.clean", "filter.p.process", "diff.d.textconv", "diff.d.command", "diff.external"];
      for (const key of [...keys, "core.fsmonitor"]) each.git("config", key, mark);
      each.git("config", "filter.x=y.required", "true");
      program(each, ".git/hooks/post-index-change", mark);
      for (const name of ["a", "b", "c"]) each.write(name, "2\n");
    }
    utimesSync(repo.path(".gitattributes"), 1, 1);
    const before = repo.read(".git/index");
    const git = await open(repo);
    expect(await git.paths()).toEqual(["a", "b", "c"]);
    for (const name of ["a", "b", "c"]) expect((await git.diff(name)).hunks).toContain("+2");
    await git.ask(api.SUGGEST_COMMIT_MESSAGE, { paths: ["a", "b", "c"] });
    expect(existsSync(outside.path("ran"))).toBe(false);
    expect(repo.read(".git/index")).toBe(before);
  });

  it("keeps to a workspace that is a subfolder of a linked worktree", async () => {
    const repo = stack.repository({ top: "1\n", "app/a": "1\n" });
    const linked = stack.folder();
    repo.git("worktree", "add", "-q", "-b", "side", linked.root);
    for (const name of ["top", "app/a", "app/b"]) linked.write(name, "2\n");
    linked.git("add", "top");
    const git = await open({ root: linked.path("app") });
    expect(await git.paths()).toEqual(["a", "b"]);
    expect((await git.diff("a")).hunks).toContain("+2");
    expect((await git.diff("../top")).hunks).toBe("");
    expect((await git.commit(["../top"])).output).toContain("not among the changed files");
    expect((await git.commit(["a", "b"])).summary).toMatch(/^Committed 2 files on side: \w+ Change$/);
    expect(committed(linked)).toEqual(["app/a", "app/b"]);
    expect(linked.git("status", "--porcelain")).toBe("M  top\n");
  });

  it("cuts a huge diff between lines, and keeps secrets from the model and, outside auto, the page", async () => {
    const repo = stack.repository({ ".env.old": "KEY=hunter1\n" });
    repo.git("mv", ".env.old", "settings");
    repo.write(".env", "KEY=hunter2\n");
    repo.write("big", "é line\n".repeat(100_000));
    const git = await open(repo, { mode: "ASK" });
    expect(await git.diff("big")).toMatchObject({ cut: true, hunks: expect.stringMatching(/\+é line\n$/) });
    expect(await git.diff(".env")).toMatchObject({ hunks: "", withheld: "secret" });
    stack.model.aside = () => ({ text: "```\nAdd lines\n```" });
    expect(await git.ask(api.SUGGEST_COMMIT_MESSAGE, { paths: await git.paths() })).toBe("Add lines");
    const sent = JSON.stringify(stack.model.requests.at(-1).body);
    expect(sent).toContain("+é line");
    expect(sent).not.toContain("hunter");
    expect(sent.length).toBeLessThan(40_000);
  });

  it("is for operators only", async () => {
    const git = await open(stack.repository());
    const variables = { path: "a", paths: ["a"], message: "m" };
    for (const token of [await stack.createToken("viewer"), stack.outpostToken]) {
      for (const operation of Object.values(api)) {
        await expect(git.ask(operation, variables, token)).rejects.toMatchObject({ code: "FORBIDDEN" });
      }
    }
  });
});

describe("commit", () => {
  it("keeps the rest of the index, and all of it when a hook fails; both are recorded", async () => {
    const repo = stack.repository({ a: "1\n", b: "1\n" });
    for (const name of ["a", "b"]) repo.write(name, "staged\n");
    repo.git("add", "a", "b");
    for (const name of ["a", "b", "new"]) repo.write(name, "disk\n");
    const hook = program(repo, ".git/hooks/pre-commit", "printf '\\033[31mlint: *no*\\033[0m\\n'; exit 1");
    const git = await open(repo);
    const before = index(repo);
    expect(await git.commit(["a", "new"])).toEqual({ ok: false, summary: "The commit failed.", output: "lint: *no*" });
    expect(index(repo)).toBe(before);
    rmSync(hook);
    expect((await git.commit(["a", "new"])).ok).toBe(true);
    expect(committed(repo)).toEqual(["a", "new"]);
    expect([repo.git("show", "HEAD:a"), repo.git("show", ":b")]).toEqual(["disk\n", "staged\n"]);
    expect(await git.conversation.items()).toMatchObject([
      { level: "warning", detail: "lint: *no*", verbatim: true },
      { level: "info", text: expect.stringContaining("Committed 2 files on main") },
    ]);
    expect(await git.audit()).toMatchObject([
      { tool: "git_commit", subject: "git commit a, new", outcome: "FAILED", allowedBy: "user:operator" },
      { outcome: "SUCCEEDED" },
    ]);
    const { requests } = await git.conversation.turn([{ text: "Seen." }]);
    expect(JSON.stringify(requests[0].body)).toContain("lint: *no*");
  });

  it("follows a hook that reformats and adds files, and says so", async () => {
    const repo = stack.repository({ a: "1\n", lock: "1\n" });
    repo.write("a", "2\n");
    program(repo, ".git/hooks/pre-commit", "echo 3 > a; echo 3 > lock; git add a lock");
    expect((await (await open(repo)).commit(["a"])).summary).toContain("a hook added lock");
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  it("stops a hook that hangs, beside a running turn", async () => {
    const repo = stack.repository();
    repo.write("a", "1\n");
    program(repo, ".git/hooks/pre-commit", "touch .git/started; sleep 600");
    const git = await open(repo);
    const outcome = git.commit(["a"]);
    const wait = (name) => call("terminal_run", { command: `until [ -e .git/${name} ]; do sleep 0.02; done` });
    await git.conversation.turn([wait("started"), { text: "Started." }]);
    expect((await git.status()).running).toBe("commit");
    expect(await git.audit()).toContainEqual(expect.objectContaining({ tool: "git_commit", outcome: "RUNNING" }));
    const from = git.conversation.events.at(-1).pos;
    const turn = git.conversation.turn([wait("go"), { text: "Done." }]);
    await git.conversation.until(({ type, pos }) => type === "ModelResponded" && pos > from);
    expect((await git.push()).output).toContain("A commit is running");
    await git.ask(api.GIT_STOP);
    expect(await outcome).toMatchObject({ ok: false, output: "It was stopped before it finished." });
    repo.write(".git/go", "");
    expect((await turn).outcome).toBe("completed");
    expect(await git.audit()).toContainEqual(expect.objectContaining({ tool: "git_commit", outcome: "FAILED" }));
    expect(existsSync(repo.path(".git/index.lock"))).toBe(false);
    expect(repo.git("status", "--porcelain")).toBe("?? a\n");
  });

  it("refuses bad input and an unfinished merge or rebase, and commits on a detached HEAD", async () => {
    const repo = stack.repository({ a: "1\n" });
    repo.git("branch", "side");
    for (const branch of ["side", "main"]) {
      repo.git("switch", "-q", branch);
      repo.write("a", `${branch}\n`);
      repo.git("commit", "-qam", branch);
    }
    const git = await open(repo);
    await expect(git.commit([])).rejects.toMatchObject({ code: "BAD_INPUT" });
    await expect(git.commit(["a"], " \n")).rejects.toMatchObject({ code: "BAD_INPUT" });
    for (const operation of ["merge", "rebase"]) {
      expect(() => repo.git(operation, "side")).toThrow();
      expect(await git.status()).toMatchObject({ unfinished: operation, files: [{ unstaged: "conflicted" }] });
      expect((await git.diff("a")).hunks).toContain("+<<<<<<<");
      expect((await git.commit(["a"])).output).toContain(`A ${operation} is under way`);
      repo.git(operation, "--abort");
    }
    repo.git("switch", "-q", "--detach");
    repo.write("a", "loose\n");
    expect((await git.commit(["a"])).summary).toContain("on no branch");
    expect((await git.push()).output).toContain("HEAD is detached");
  });
});

describe("push", () => {
  it("sets the upstream, runs the hook, and never forces, whatever the config says", async () => {
    const repo = stack.repository();
    const git = await open(repo);
    expect((await git.push()).output).toContain("no remote");
    const remote = withRemote(repo);
    const hook = program(repo, ".git/hooks/pre-push", "echo not today; exit 1");
    expect(await git.push()).toMatchObject({ ok: false, output: expect.stringContaining("not today") });
    rmSync(hook);
    expect(await git.push()).toMatchObject({ ok: true, summary: "Pushed main to origin." });
    expect(await git.status()).toMatchObject({ upstream: "origin/main", ahead: 0, behind: 0 });
    remote.git("branch", "theirs", "main");
    const refs = remote.git("show-ref");
    repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "Rewritten");
    for (const setting of [
      ["remote.origin.push", "+refs/heads/*:refs/heads/*"],
      ["remote.origin.mirror", "true"],
    ]) {
      repo.git("config", ...setting);
      expect(await git.push()).toMatchObject({
        ok: false,
        output: expect.stringMatching(/! \[rejected] +main -> main/),
      });
    }
    expect(remote.git("show-ref")).toBe(refs);
    expect((await git.audit()).map(({ outcome }) => outcome).join()).toBe("FAILED,FAILED,SUCCEEDED,FAILED,FAILED");
  });

  it("pushes a branch made from origin/main under its own name", async () => {
    const repo = stack.repository();
    const remote = withRemote(repo);
    repo.git("push", "-q", "origin", "main");
    repo.git("switch", "-q", "-c", "+topic", "origin/main");
    repo.git("commit", "-q", "--allow-empty", "-m", "Topic");
    const git = await open(repo);
    expect((await git.push()).ok).toBe(true);
    expect(remote.git("for-each-ref", "--format=%(refname:short) %(subject)")).toBe("+topic Topic\nmain Start\n");
    expect(await git.status()).toMatchObject({ upstream: "origin/+topic", ahead: 0 });
    repo.git("branch", "-u", "origin/main");
    repo.git("config", "push.default", "upstream");
    expect((await git.push()).summary).toBe("Pushed +topic to origin/main.");
    expect(remote.git("log", "-1", "--format=%s", "main")).toBe("Topic\n");
  });

  it("uses the credential helper, never prompts, and stores no credential", async () => {
    const seen = [];
    const server = createServer((request, response) => {
      seen.push(request.headers.authorization);
      response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    stack.onClose(() => server.close());
    const address = `127.0.0.1:${server.address().port}/r.git`;
    const repo = stack.repository();
    repo.git("remote", "add", "origin", `http://${address}`);
    repo.git("config", "core.askPass", program(repo, ".git/ask", "sleep 600"));
    const git = await open(repo);
    expect((await git.push()).output).toContain("terminal prompts disabled");
    repo.git("config", "credential.helper", "!printf 'username=ada\\npassword=hunter1\\n' #");
    expect((await git.push()).output).toContain("Authentication failed");
    expect(seen).toContain(`Basic ${btoa("ada:hunter1")}`);
    repo.git("config", "--unset", "credential.helper");
    for (const user of ["hunter2", "ada:hunter3"]) {
      repo.git("config", "branch.main.remote", `http://${user}@${address}`);
      expect((await git.push()).summary).toContain(`http://${address}`);
    }
    await git.conversation.turn([{ text: "Seen." }]);
    expect(JSON.stringify(git.conversation.events)).not.toContain("hunter");
  });
});

describe("an action that is cut off", () => {
  /** A commit whose hook waits for `.git/go`, on a probe of its own. */
  async function held(machine, env) {
    const probe = await stack.startProbe({ machine, env });
    const repo = stack.repository();
    repo.git("config", "user.name", "Ada");
    repo.git("config", "user.email", "ada@example.invalid");
    repo.write("a", "1\n");
    program(repo, ".git/hooks/pre-commit", "touch .git/started; until [ -e .git/go ]; do sleep 0.02; done");
    const git = await open(repo, { outpostInstanceId: probe.instanceId });
    const outcome = git.commit(["a"]).catch((error) => error);
    await expect.poll(() => existsSync(repo.path(".git/started"))).toBe(true);
    const audited = async () => (await git.audit()).map((entry) => entry.outcome);
    return { probe, repo, git, outcome, audited };
  }

  it("is followed across a lost link, and recorded once", async () => {
    const link = await startLink(stack.url);
    stack.onClose(() => link.close());
    const { probe, repo, git, outcome, audited } = await held("train", { ANIMA_HABITAT_URL: link.url });
    link.cut();
    repo.write(".git/go", "");
    expect(await outcome).toMatchObject({ ok: true });
    await git.conversation.turn([{ text: "Done." }]);
    expect(git.conversation.events.filter(({ type }) => type === "GitActionEnded")).toHaveLength(1);
    expect(await audited()).toEqual(["SUCCEEDED"]);
    await probe.stop();
  });

  it("leaves the index as it was when the probe is stopped", async () => {
    const { probe, repo, outcome, audited } = await held("desk");
    await probe.stop();
    expect(existsSync(repo.path(".git/index.lock"))).toBe(false);
    expect(repo.git("status", "--porcelain")).toBe("?? a\n");
    await stack.startProbe({ machine: "desk" });
    expect((await outcome).ok).not.toBe(true);
    expect(await audited()).not.toContain("RUNNING");
  });

  it("is ended by the next probe when its own was killed, and can be made again", async () => {
    const { probe, repo, git, outcome } = await held("crash");
    await probe.stop("SIGKILL");
    await stack.startProbe({ machine: "crash" });
    expect((await outcome).ok).toBe(null);
    await expect.poll(() => existsSync(repo.path(".git/index.lock"))).toBe(false);
    repo.write(".git/go", "");
    expect(await git.commit(["a"])).toMatchObject({ ok: true });
  });

  it.each(["SIGTERM", "SIGKILL"])("is recorded by the next Habitat, after %s", async (signal) => {
    const { repo, git, audited } = await held(signal);
    await stack.habitat.stop(signal);
    repo.write(".git/go", "");
    await stack.startHabitat();
    await expect.poll(audited).toEqual(["SUCCEEDED"]);
    const { requests } = await git.conversation.turn([{ text: "Done." }]);
    expect(JSON.stringify(requests[0].body)).toContain("Committed 1 file on main");
  });
});
