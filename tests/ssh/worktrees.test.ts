import { expect, it } from "vitest";
import { describeWith } from "../support/requires.ts";
import { run, startRemote } from "./remote.fixture.ts";

describeWith("sshd", "worktrees over SSH", () => {
  it("are made on the host", async () => {
    const { sshd, workspace, place, start } = await startRemote();
    const { code, stderr } = await start([...place, "--worktree"], [run("touch made"), { text: "done" }]).exited;
    expect(code, stderr).toBe(0);
    const [, root] = /On the branch \S+, in (.+)/.exec(stderr);
    expect(root).toContain(`${sshd.home}/.local/share/anima-worktrees/`);
    expect(workspace.git("-C", root, "status", "--porcelain")).toBe("?? made\n");
    expect(workspace.git("status", "--porcelain")).toBe("");
  });
});
