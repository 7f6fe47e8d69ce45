import { setTimeout as pause } from "node:timers/promises";
import { expect, it } from "vitest";
import { revertFiles, stageBytes } from "./revert.ts";
import { opposite } from "./revert-check.ts";
import { workspace } from "./workspace.fixture.ts";

const numbered = (count, word) => Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join("");

it("reads any line of a large file in any order, and sees it change", async () => {
  const w = workspace();
  for (const [word, count] of [
    ["línea", 400_000],
    ["row", 500_000],
  ]) {
    w.put("log", numbered(count, word));
    // Marks are kept only for a file older than a tick of the file system's clock.
    await pause(30);
    for (const offset of [count, 1, 250_000, count - 1, 100_000]) {
      expect((await w.browse("file_read", { path: "log", offset, limit: 1 })).text).toBe(`${word} ${offset}\n`);
    }
    await expect(w.run("file_read", { path: "log", offset: count + 1 })).rejects.toThrow(`only ${count} lines`);
  }
});

it("finds by a glob the names that ripgrep would read otherwise", async () => {
  const w = workspace({ "[id].ts": "", "i.ts": "", "é.ts": "", "Read说明.md": "" });
  const paths = async (glob) => (await w.browse("file_search", { glob })).paths;
  expect(await paths("[id].ts")).toEqual(["[id].ts", "i.ts"]);
  expect(await paths("?.ts")).toEqual(["i.ts", "é.ts"]);
  expect(await paths("*[rR]ead说*")).toEqual(["Read说明.md"]);
});

it("undoes a run of edits to one file, and puts it back if a later step fails", async () => {
  const w = workspace({ a: numbered(20, "old"), b: "old\n" });
  const edits = [];
  for (let n = 20; n > 10; n--) edits.unshift(...(await w.patch("a", `old ${n}\n`, `${"new".repeat(n)}\n`)).edits);
  edits.push(...(await w.patch("b", "old", "new")).edits);
  const edited = w.text("a");
  const undo = (spoilt) => {
    const pieces = edits.map(({ path, inserted, removed }, step) => ({
      step,
      cut: atob(inserted.base64).length,
      base64: path === spoilt ? btoa("wrong") : removed.base64,
    }));
    stageBytes({ upload: "u", pieces });
    return revertFiles(w.context, { steps: edits.map(opposite), key: "k", upload: "u" });
  };
  for (const spoilt of ["a", "b"]) {
    await expect(undo(spoilt)).rejects.toThrow("Nothing was changed");
    expect([w.text("a"), w.text("b")]).toEqual([edited, "new\n"]);
  }
  expect(await undo()).toEqual({ conflicts: [] });
  expect([w.text("a"), w.text("b")]).toEqual([numbered(20, "old"), "old\n"]);
});

it("replaces every match among wide characters, and never half of one", async () => {
  const w = workspace({ f: "😀 é old\r\n".repeat(1000) });
  await w.patch("f", "old", "新", true);
  await expect(w.patch("f", "\ude00 é", "x", true)).rejects.toThrow();
  expect(w.text("f")).toBe("😀 é 新\r\n".repeat(1000));
});
