import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it, vi } from "vitest";
import { commitTogether } from "../../outpost/files/commit-together.ts";
import { isAlive } from "../support/processes.ts";
import { fakeServer, languageOutpost, NO_RULES, startsIn } from "./support.ts";

vi.stubEnv("ANIMA_LANGUAGE_SERVERS", "");

function withFake(manner, config = {}) {
  const made = languageOutpost({ "a.fake": "one\ntwo\nBAD old\n", "b.fake": "one\n" });
  const use = (more) => made.configure({ languageServers: { fake: fakeServer(made.folder, manner) }, ...more });
  use(config);
  const uri = (path) => pathToFileURL(join(made.root, path)).href;
  const answer = (value) => writeFileSync(join(made.folder, "edit.json"), JSON.stringify(value));
  return { ...made, use, uri, answer, starts: () => startsIn(made.folder) };
}
const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 3 } };
const at = { path: "a.fake", line: 1, symbol: "one" };

it.each(["plain", "unversioned"])("reports only what is new and current, from a %s server", async (manner) => {
  const { patch } = withFake(manner);
  expect(await patch("a.fake", "one", "BAD new\none")).toBe("New problems (fake):\na.fake:1:1: error: BAD new");
  expect(await patch("a.fake", "BAD new\n", "")).toBe("");
});

it("lets edits go while a server is slow, and reports on them with a later one", async () => {
  const { patch, folder, use, say } = withFake("plain", { diagnosticsSeconds: 0.05 });
  writeFileSync(join(folder, "hold"), "");
  expect(await patch("a.fake", "one", "BAD 1")).toContain("has not checked this yet");
  use();
  expect(await patch("a.fake", "two", "BAD 2")).toContain("has not checked this yet");
  expect(await say("lsp_outline", { path: "a.fake" }, { signal: AbortSignal.timeout(20) })).toMatch(/^Stopped/);
  rmSync(join(folder, "hold"));
  await say("lsp_diagnostics", { path: "a.fake" });
  expect(await patch("b.fake", "one", "two")).toMatch(/^New.*\na.fake:1:1: error: BAD 1\na.fake:2:1: error: BAD 2$/);
});

it("edits in spite of a server that crashes, and stops trying", async () => {
  const { patch, starts, read } = withFake("crash");
  const notes = [];
  for (const n of [1, 2, 3, 4]) notes.push(await patch("b.fake", "one", `one ${n}`));
  expect(notes[0]).toContain("exited with code 3. out of luck");
  expect([notes[3], starts().length, read("b.fake")]).toEqual(["", 3, "one 4 3 2 1\n"]);
});

it("edits in spite of noise, a missing server and a broken config", async () => {
  const { patch, configure, say } = withFake("noise");
  expect(await patch("b.fake", "one", "1")).toContain("does not speak the protocol");
  configure({ languageServers: { fake: { command: ["./mine"], extensions: { ".fake": "fake" } } } });
  expect(await patch("b.fake", "1", "2")).toBe("");
  expect(await say("lsp_hover", at)).toContain("./mine is not installed");
  configure({ languageServers: { fake: { comand: [] } } });
  expect(await patch("b.fake", "2", "3")).toContain("probe.json");
  expect(await patch("b.fake", "3", "4")).toBe("");
  configure({ languageServers: false });
  expect(await say("lsp_hover", at)).toContain("turned language servers off");
});

it("starts again after a kill, and ends with its children when idle", async () => {
  const { say, starts, use } = withFake("parent");
  const ask = () => say("lsp_diagnostics", { path: "a.fake" });
  await ask();
  process.kill(starts()[0].pids[0], "SIGKILL");
  await expect.poll(ask).toContain("BAD old");
  await expect.poll(async () => (await ask()) && starts().length).toBe(2);
  use({ languageServerIdleSeconds: 0.05 });
  await ask();
  await expect.poll(() => starts().flatMap(({ pids }) => pids.filter(isAlive))).toEqual([]);
});

it("starts nothing without a command's consent", async () => {
  const { call, patch, starts } = withFake("plain");
  const rule = (kind) => ({ permits: { grants: [], rules: { ...NO_RULES, [kind]: [process.execPath] } } });
  for (const overrides of [{ mode: "plan" }, rule("deny"), { permits: undefined }]) {
    expect(await call("lsp_hover", at, overrides)).toMatchObject({ ok: false, denied: true });
  }
  for (const overrides of [{ mode: "ask" }, rule("ask")]) {
    expect((await call("lsp_hover", at, overrides)).needsApproval.subject).toContain("fake-server.mjs");
  }
  for (const overrides of [{ mode: "ask" }, rule("ask"), rule("deny")]) {
    expect(await patch("b.fake", "one", "one BAD", overrides)).toBe("");
  }
  expect(starts()).toEqual([]);
  expect(await patch("a.fake", "two", "BAD")).toContain("New problems");
  expect((await call("lsp_hover", at, { mode: "ask" })).needsApproval).toBeDefined();
});

it("renames nothing unless it may change every file", async () => {
  const { call, answer, uri, read, write, folder, root } = withFake("plain");
  const edits = [{ range, newText: "uno" }];
  const rename = (overrides) => call("lsp_rename", { ...at, new_name: "uno" }, overrides);
  writeFileSync(join(folder, "out.fake"), "one\n");
  symlinkSync(join(folder, "out.fake"), join(root, "link.fake"));
  write(".husky/c.fake", "one\n");
  for (const [other, why] of [
    [{ [uri("../out.fake")]: edits }, "outside the workspace"],
    [{ [uri("link.fake")]: edits }, "outside the workspace"],
    [{ "untitled:x": edits }, "no file"],
    [{ [uri("gone.fake")]: edits }, "not source text"],
    [{ [uri("b.fake")]: [...edits, { range, newText: "dos" }] }, "overlap"],
  ]) {
    answer({ changes: { [uri("a.fake")]: edits, ...other } });
    expect((await rename()).output).toMatch(new RegExp(`${why}.*Nothing was renamed`));
  }
  answer({
    documentChanges: [
      { textDocument: { uri: uri("a.fake") }, edits },
      { kind: "delete", uri: uri("b.fake") },
    ],
  });
  expect((await rename()).output).toContain("move or delete");

  answer({ changes: { [uri("a.fake")]: edits, [uri(".husky/c.fake")]: edits } });
  const approved = [];
  for (const reason of ["language server", "run later"]) {
    const { needsApproval } = await rename({ mode: "ask", approved });
    expect(needsApproval.reason).toContain(reason);
    approved.push(needsApproval.subject);
  }
  expect([read("a.fake")[0], read("../out.fake")]).toEqual(["o", "one\n"]);
  expect((await rename({ mode: "ask", approved })).edits).toHaveLength(2);
});

it("puts the first file back when the second cannot be written", async () => {
  const { root, read } = languageOutpost({ a: "1", b: "changed meanwhile" });
  const rewrites = ["a", "b"].map((relative) => ({
    file: { relative, absolute: join(root, relative) },
    before: Buffer.from("1"),
    after: Buffer.from("2"),
  }));
  await expect(commitTogether(rewrites, new AbortController().signal)).rejects.toThrow("Nothing was changed");
  expect(read("a")).toBe("1");
});

it("shows no text from secrets or from outside the workspace", async () => {
  const { say, answer, uri, write, folder } = withFake("plain");
  for (const path of [".env", "../out.fake", "../home/x.fake"]) write(path, "hunter2\n");
  answer([".env", "../out.fake", "../home/x.fake", "b.fake"].map((path) => ({ uri: uri(path), range })));
  expect(await say("lsp_references", at)).toBe(
    `${folder}/out.fake:1:(outside the workspace)\nb.fake:1:one\n[Files that may hold secrets are left out.]`,
  );
});
