import * as fs from "node:fs";
import { applyPatch as applyDiff } from "diff";
import * as fc from "fast-check";
import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { LIMITS } from "../../domain/limits.ts";
import { resolvePath } from "../sandbox.ts";
import { commitContent, sha256 } from "./commit.ts";
import { displayDiff } from "./diff.ts";
import { detectEncoding } from "./encoding.ts";
import { applyPatch } from "./patcher.ts";
import { spliceBetween } from "./splice.ts";
import { workspace } from "./workspace.fixture.ts";

it.each([
  ["gbk", "# 这是一个中文的配置文件，我们在这里设置程序的参数。\n", "中文"],
  ["latin1", "# Le café est déjà prêt, et la crème brûlée aussi.\n", "é"],
])("E1 keeps the other bytes of a %s file and refuses what it cannot hold", async (encoding, comment, native) => {
  const file = (value) => iconv.encode(`${comment}x = ${value}\n${comment}`, encoding);
  const w = workspace({ f: file(1) });
  await w.patch("f", "x = 1", "x = 2");
  expect(w.bytes("f")).toEqual(file(2));
  await expect(w.patch("f", "x = 2", "x = 😀")).rejects.toThrow('cannot hold "😀"');
  await w.patch("f", "x = 2", `x = ${native}`);
  expect(w.bytes("f")).toEqual(file(native));
});

it("E1 steps over a stray byte in a UTF-8 file", async () => {
  const file = (value) => Buffer.concat([Buffer.from("中文".repeat(20)), Buffer.of(0xff), Buffer.from(`\nx=${value}`)]);
  const w = workspace({ f: file(1) });
  await w.patch("f", "x=1", "x=2");
  expect(w.bytes("f")).toEqual(file(2));
});

it("E2 writes dollar patterns literally", async () => {
  const w = workspace({ f: "a b a" });
  await w.patch("f", "a", "$& $$ $'", true);
  expect(w.text("f")).toBe("$& $$ $' b $& $$ $'");
});

it("E3 applies simultaneous patches in call order, through a link too", async () => {
  const w = workspace({ f: "a\nz\n" });
  fs.symlinkSync("f", w.at("link"));
  await Promise.all([w.patch("f", "a", "b"), w.patch("link", "b", "c"), w.patch("f", "z", "y")]);
  expect(w.text("f")).toBe("c\ny\n");
});

it("E4 keeps what the user changed after the read, and during the edit", async () => {
  const w = workspace({ f: "two\nnine\n" });
  await w.run("file_read", { path: "f" });
  w.put("f", "two\nNINE\n");
  await w.patch("f", "two", "2");
  const stale = { before: Buffer.from("two\nnine\n"), after: Buffer.from("lost") };
  await expect(commitContent(resolvePath(w.context, "f", "write"), stale, w.context.signal)).rejects.toThrow("again");
  expect(w.text("f")).toBe("2\nNINE\n");
});

it("E5 patches a file that was only touched", async () => {
  const w = workspace({ f: "a\n" });
  await w.run("file_read", { path: "f" });
  fs.utimesSync(w.at("f"), 1, 1);
  expect((await w.patch("f", "a", "b")).output).toBe("Edited f (+1 -1).\n@@ -1,1 +1,1 @@\n-a\n+b");
});

it("E6 keeps links, mode and owner, and leaves no temporary file", async () => {
  const w = workspace({ script: "a" });
  fs.chmodSync(w.at("script"), 0o755);
  if (process.getuid() === 0) fs.chownSync(w.at("script"), 1234, 5678);
  const { mode, uid, gid } = fs.statSync(w.at("script"));
  fs.symlinkSync("script", w.at("soft"));
  expect((await w.patch("soft", "a", "bbb")).edits[0].path).toBe("script");
  fs.linkSync(w.at("script"), w.at("hard"));
  await w.patch("hard", "bbb", "c");
  expect(w.text("script")).toBe("c");
  expect(fs.readlinkSync(w.at("soft"))).toBe("script");
  expect(fs.statSync(w.at("script"))).toMatchObject({ mode, uid, gid, nlink: 2 });
  expect(fs.readdirSync(w.at("."))).toEqual(["hard", "script", "soft"]);
});

it.each([
  ["a\r\nb\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\n"],
  ["a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nb\nC\nC\nd", "a\r\nb\nC\r\nC\r\nd\n"],
  ["a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
  ["a\r\nb\r\n", "\nb", "", "a\r\n"],
  ["a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"],
])("E7 keeps the line endings of %j", async (before, find, replacement, after) => {
  const w = workspace({ f: before });
  await w.patch("f", find, replacement);
  expect(w.text("f")).toBe(after);
});

it("E8 shows the nearest text when the indentation differs", async () => {
  const w = workspace({ f: "top\nif (a) {\n\tgo();\n}\n" });
  await expect(w.patch("f", "if (a) {\n    go();", "x")).rejects.toThrow("2\tif (a) {\n3\t\tgo();");
  expect(w.text("f")).toBe("top\nif (a) {\n\tgo();\n}\n");
});

it.each(["utf8", "utf16le", "utf16be"])("E9 keeps the BOM and the missing final newline in %s", async (encoding) => {
  const file = (text) => iconv.encode(text, encoding, { addBOM: true });
  const w = workspace({ f: file("一\r\nb") });
  expect(await w.output("file_read", { path: "f" })).toBe("1\t一\n2\tb");
  await w.patch("f", "一\nb", "二\nc");
  expect(w.bytes("f")).toEqual(file("二\r\nc"));
  await w.run("file_write", { path: "f", content: "x\ny" });
  expect(w.bytes("f")).toEqual(file("x\r\ny"));
});

it("E10 refuses an ambiguous or empty old_string", async () => {
  const w = workspace({ f: "x\naaa\nx\n" });
  await expect(w.patch("f", "x", "y")).rejects.toThrow("lines 1, 3");
  await expect(w.patch("f", "aa", "y")).rejects.toThrow("lines 2, 2");
  await expect(w.patch("f", "", "y")).rejects.toThrow("empty");
  expect(w.text("f")).toBe("x\naaa\nx\n");
});

it("changes no byte outside the match, and its splice reverses", async () => {
  const text = fc.array(fc.constantFrom("a", "b", " ", "\n", "\r\n", "中", "😀", "😁", "$&")).map((p) => p.join(""));
  const encodings = fc.constantFrom("utf8", "utf16le", "utf16be");
  const lf = (value) => value.replaceAll("\r\n", "\n");
  const property = fc.property(text, text, text, text, encodings, async (head, old, fresh, tail, name) => {
    const [start, end] = [iconv.encode(head, name, { addBOM: true }), iconv.encode(tail, name)];
    const before = Buffer.concat([start, iconv.encode(`<${old}>`, name), end]);
    const patch = { old_string: lf(`<${old}>`), new_string: fresh, replace_all: false };
    const { after } = applyPatch(before, await detectEncoding(before), patch);
    expect(after.subarray(0, start.length)).toEqual(start);
    expect(after.subarray(after.length - end.length)).toEqual(end);
    expect(lf(iconv.decode(after, name))).toBe(lf(head + fresh + tail));
    const { at, removed, inserted } = spliceBetween(before, after);
    expect(Buffer.concat([after.subarray(0, at), removed, after.subarray(at + inserted.length)])).toEqual(before);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it("shows a diff that applies", async () => {
  const lines = fc.array(fc.constantFrom("a\n", "b\n", "\n", "c"), { maxLength: 12 }).map((p) => p.join(""));
  const property = fc.property(lines, lines, lines, lines, async (head, old, fresh, tail) => {
    const [before, after] = [`${head}${old}${tail}\n`, `${head}${fresh}${tail}\n`];
    fc.pre(before !== after);
    expect(applyDiff(before, `${(await displayDiff(before, after)).diff}\n`)).toBe(after);
  });
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

it("records a small edit to a large file as a small splice, and cuts a huge diff", async () => {
  const lines = (word) => Array.from({ length: 60_000 }, (_, n) => `${word} ${n}\n`).join("");
  const w = workspace({ f: lines("old") });
  const [small] = (await w.patch("f", "old 50000", "odd 50000")).edits;
  expect(small).toMatchObject({ removed: { base64: btoa("l") }, after: sha256(w.bytes("f")), additions: 1 });
  expect(small.diff).toMatch(/^@@ -49998,7 \+49998,7 @@/);
  const [huge] = (await w.run("file_write", { path: "f", content: lines("new") })).edits;
  expect(huge).toMatchObject({ additions: 60_000, deletions: 60_000, diff: expect.stringMatching(/cut$/) });
  expect(huge.diff.length).toBeLessThanOrEqual(LIMITS.diffBytes);
  await expect(w.patch("f", "new", "x".repeat(1000), true)).rejects.toThrow("up to");
});

it("creates, moves and deletes, and never moves over a file", async () => {
  const w = workspace({ other: "o" });
  expect(await w.output("file_write", { path: "a/b.txt", content: "1\n2\n" })).toBe("Created a/b.txt (2 lines).");
  await expect(w.run("file_move", { path: "a/b.txt", to: "other" })).rejects.toThrow("already exists");
  await expect(w.run("file_write", { path: "other/x", content: "" })).rejects.toThrow("The system refused");
  expect((await w.run("file_move", { path: "a", to: "c/d" })).edits).toEqual([
    { kind: "move", path: "a", to: "c/d", madeFolder: "c" },
  ]);
  fs.chmodSync(w.at("c/d/b.txt"), 0o750);
  const [deleted] = (await w.run("file_move", { path: "c/d/b.txt" })).edits;
  expect(deleted).toMatchObject({ after: null, mode: 0o750, removed: { base64: btoa("1\n2\n") }, deletions: 2 });
  fs.symlinkSync("other", w.at("link"));
  expect((await w.run("file_move", { path: "link" })).edits[0]).toMatchObject({ symlink: true, path: "link" });
  expect(fs.readdirSync(w.at("."))).toEqual(["c", "other"]);
});

it("reads and writes AGENTS.md", async () => {
  const w = workspace();
  expect(await w.output("agents_md_read", {})).toContain("no AGENTS.md");
  await w.run("agents_md_write", { content: "Run the tests.\n" });
  expect(await w.output("agents_md_read", {})).toBe("1\tRun the tests.");
});
