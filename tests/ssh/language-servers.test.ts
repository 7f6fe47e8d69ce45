import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { BIN } from "../lsp/support.ts";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startRemote } from "./remote.fixture.ts";

describeWith("sshd", "language servers over SSH", () => {
  it("check an edit and rename on the host", async () => {
    const { stack, sshd, workspace, turn } = await startRemote();
    // The host has no Node on its PATH.
    const launcher = `#!/bin/sh\nPATH='${BIN}' exec '${process.execPath}' '${BIN}/typescript-language-server' "$@"\n`;
    writeFileSync(join(sshd.remoteBin, "typescript-language-server"), launcher, { mode: 0o755 });
    const path = "src/app.ts";
    const { code, stderr } = await turn([
      () => {
        writeFileSync(join(sshd.home, ".anima/probe.json"), '{ "diagnosticsSeconds": 50 }');
        return call("toolset_load", { toolsets: ["lsp"] });
      },
      call("file_patch", { path, old_string: "answer", new_string: "answer: string" }),
      call("lsp_rename", { path, line: 1, symbol: "answer", new_name: "größe" }),
      { text: "done" },
    ]);
    expect(code, stderr).toBe(0);
    const results = stack.model.requests.at(-1).body.messages.filter(({ role }) => role === "tool");
    expect(results[1].content).toContain("src/app.ts:1:14: error: Type 'number' is not assignable to type 'string'.");
    expect(workspace.git("diff")).toContain("+export const größe: string = 42;");
  });
});
