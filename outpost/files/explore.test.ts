import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import iconv from "iconv-lite";
import { expect, it, onTestFinished, vi } from "vitest";
import { LIMITS } from "../../domain/limits.ts";
import { workspace } from "./workspace.fixture.ts";

const paths = async (w, query) => (await w.browse("file_search", query)).paths;

it("R1 refuses a FIFO at once, and walks skip it", async () => {
  const w = workspace({ f: "x" });
  execFileSync("mkfifo", [w.at("pipe")]);
  await expect(w.run("file_read", { path: "pipe" })).rejects.toThrow("not a regular file");
  await expect(w.run("file_search", { path: "pipe", pattern: "x" })).rejects.toThrow("not a regular file");
  await expect(w.patch("pipe", "a", "b")).rejects.toThrow("not a regular file");
  expect(await w.output("file_list", {})).toBe("f");
  expect(await paths(w, { pattern: "x" })).toEqual(["f"]);
});

it("R2 cuts a 1.5 MB line, and shows a window around a match in it", async () => {
  const w = workspace({ f: `${"中".repeat(250_000)}needle${"b".repeat(750_000)}\nnext\n` });
  const read = await w.output("file_read", { path: "f" });
  expect(read).toMatch(/^1\t中+… \[line cut\]\n2\tnext\n/);
  expect(Buffer.byteLength(read)).toBeLessThan(LIMITS.toolOutputBytes);
  expect(await w.output("file_search", { pattern: "needle" })).toMatch(/^f:1:\[cut\] …中{200}needleb{294}… \[cut\]/);
});

it("R3 reads a few lines of a 2 GB log and gives the next offset", async () => {
  const w = workspace({ log: Array.from({ length: 200_000 }, (_, n) => `line ${n + 1}\n`).join("") });
  truncateSync(w.at("log"), 2 ** 31 + 1);
  const output = await w.output("file_read", { path: "log", offset: 150_000, limit: 20 });
  expect(output).toMatch(/^150000\tline 150000\n.*150019\tline 150019\n.*offset=150020/s);
});

it.each(["utf8", "gbk"])("R4 shows and searches a long Chinese %s file as text", async (encoding) => {
  const line = "这是一个很长的中文文件，我们用它来测试读取。";
  for (const padding of ["", "a", "aa"]) {
    const w = workspace({ f: iconv.encode(padding + `${line}\n`.repeat(3000), encoding) });
    const output = await w.output("file_read", { path: "f" });
    expect(output).toContain(`\n500\t${line}\n`);
    expect(Buffer.byteLength(output)).toBeLessThan(LIMITS.toolOutputBytes);
    expect(await w.output("file_search", { path: "f", pattern: "中文" })).toContain(`f:2:${line}`);
  }
});

it("R5 gives a notice for a binary file", async () => {
  const w = workspace({ bin: "\x7fELF\0\x01needle", late: `needle\n${"x\n".repeat(99_000)}\0needle`, z: "needle" });
  const notice = "bin is a binary file (12 bytes); its content is not shown.";
  expect(await w.output("file_read", { path: "bin" })).toBe(notice);
  expect(await w.output("file_search", { path: "bin", pattern: "needle" })).toBe(notice);
  expect(await paths(w, { pattern: "needle" })).toEqual(["late", "z"]);
});

it.each([
  ["dist/", { ".git/config": "x" }],
  ["/dist/*", {}],
])("R6 finds dotfiles, and paths ignored by %s only by name", async (rule, git) => {
  const w = workspace({ ...git, ".gitignore": `\uFEFF${rule}\r\n`, ".github/ci.yml": "x", "dist/a.js": "x" });
  expect(await paths(w, { pattern: "x" })).toEqual([".github/ci.yml"]);
  expect(await paths(w, { glob: "**/*" })).toEqual([".github/ci.yml", ".gitignore"]);
  expect(await paths(w, { glob: "*.{yml,js}" })).toEqual([".github/ci.yml"]);
  expect(await paths(w, { pattern: "x", path: "dist" })).toEqual(["dist/a.js"]);
  expect(await paths(w, { glob: "dist/*.js" })).toEqual(["dist/a.js"]);
  expect(await w.output("file_search", { glob: "a.js" })).toMatch(/No matches.*ignored files/s);
  expect(await w.output("file_list", {})).toMatch(/^dist\/(a\.js)? {2}\(ignored\)$/m);
  expect(await w.output("file_list", { path: "dist" })).toContain("dist/a.js");
  expect(await w.output("file_read", { path: "dist/a.js" })).toBe("1\tx");
});

it("R7 opens names as they are listed", async () => {
  const names = ["-a:1\nb", "caf\u00e9", "the\u0301", "项目 一/说明.md"];
  const w = workspace(Object.fromEntries(names.map((name) => [name, "x"])));
  expect(await paths(w, { pattern: "x" })).toEqual(names);
  const listing = await w.output("file_list", {});
  for (const path of names) {
    expect(listing).toContain(path);
    expect(await w.output("file_read", { path })).toBe("1\tx");
  }
  expect(await w.output("file_read", { path: "th\u00e9" })).toBe("1\tx");
});

it("searches with options, whatever the user's ripgrep config says", async () => {
  const w = workspace({ "src/a.ts": "one\r\nf(X)\r\n3\r\n4\r\nf(x)\r\n", "b.md": "-v", "../rc": "--invert-match" });
  vi.stubEnv("RIPGREP_CONFIG_PATH", w.at("../rc"));
  onTestFinished(() => vi.unstubAllEnvs());
  const query = { pattern: "f(x)", literal: true, ignore_case: true };
  expect(await w.output("file_search", { ...query, context: 1, limit: 1 })).toMatch(
    /^src\/a.ts-1-one\nsrc\/a.ts:2:f\(X\)\nsrc\/a.ts-3-3\n\[Cut/,
  );
  expect(await w.output("file_search", { ...query, output_mode: "count" })).toMatch(/^src\/a.ts:2\n/);
  expect(await paths(w, { pattern: "one$", output_mode: "files_only" })).toEqual(["src/a.ts"]);
  expect(await paths(w, { pattern: "-v" })).toEqual(["b.md"]);
  expect(await paths(w, { path: "src", glob: "src/*.ts" })).toEqual(["src/a.ts"]);
  expect(await paths(w, { glob: "!*.ts" })).toEqual(["b.md"]);
  await expect(w.run("file_search", { pattern: "f(" })).rejects.toThrow("literal");
  await expect(w.run("file_search", { pattern: "f" }, { signal: AbortSignal.abort() })).rejects.toThrow("abort");
});

it("matches globs against route folders", async () => {
  const w = workspace({ "app/(auth)/[id]/page.tsx": "" });
  for (const glob of ["app/(auth)/**/*.tsx", "**/[id]/page.tsx", "app/", w.at("app/**")]) {
    expect(await paths(w, { glob })).toEqual(["app/(auth)/[id]/page.tsx"]);
  }
});

it("shares a listing's limit between folders", async () => {
  const w = workspace({ "z/last": "" });
  for (let n = 0; n < 50; n++) w.put(`big/${n}`, "");
  const output = await w.output("file_list", { limit: 5 });
  expect(output).toMatch(/^big\/ {2}\(48 more inside\)\nbig\/0\nbig\/1\nz\/\nz\/last\n\[Cut/);
});

it("gives data to a person, and none to the model", async () => {
  const text = "a line\r\n".repeat(25_000);
  const w = workspace({ "d/f": text });
  expect(await w.browse("file_read", { path: "d/f" })).toMatchObject({ text, firstLine: 1, nextOffset: null });
  expect(await w.browse("file_read", { path: "d/f", offset: 3, limit: 2 })).toMatchObject({ nextOffset: 5 });
  expect((await w.browse("file_list", { max_depth: 1 })).entries).toEqual([
    { path: "d", kind: "directory", ignored: false },
  ]);
  expect((await w.browse("file_search", { pattern: "a", limit: 1 })).hits).toEqual([
    { path: "d/f", line: 1, text: "a line" },
  ]);
  expect((await w.run("file_read", { path: "d/f" })).data).toBeUndefined();
  await expect(w.run("file_read", { path: "d/f", offset: 30_000 })).rejects.toThrow("only 25000 lines");
});
