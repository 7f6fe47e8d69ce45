import { chmodSync } from "node:fs";
import { expect, it } from "vitest";
import * as api from "../../client/api/git.ts";
import { makeFolder } from "../support/repository.ts";
import { describeWith } from "../support/requires.ts";
import { startRemote } from "./remote.fixture.ts";

describeWith("sshd", "commit and push over SSH", () => {
  it("use the host's identity and hooks", async () => {
    const { stack, sshd, workspace, linger } = await startRemote();
    makeFolder(sshd.home, { ".gitconfig": "[user]\nname = Remote\nemail = remote@example.invalid\n" });
    const remote = stack.folder();
    remote.git("init", "-q", "--bare", "-b", "main");
    workspace.git("remote", "add", "origin", remote.root);
    workspace.write(".git/hooks/pre-push", '#!/bin/sh\necho "[$HOME|$ANIMA_TOKEN]"\n');
    chmodSync(workspace.path(".git/hooks/pre-push"), 0o755);
    workspace.write("new.txt", "new\n");
    const client = await linger();
    const [{ id: conversationId }] = (await stack.gql("{ conversations { id } }")).conversations;
    const { gitCommit } = await stack.gql(api.GIT_COMMIT, { conversationId, paths: ["new.txt"], message: "Add" });
    expect(gitCommit).toMatchObject({ ok: true });
    const { gitPush } = await stack.gql(api.GIT_PUSH, { conversationId });
    expect(gitPush).toMatchObject({ ok: true, output: expect.stringContaining(`[${sshd.home}|]`) });
    expect(remote.git("log", "-1", "--format=%an %s")).toBe("Remote Add\n");
    client.release();
    await client.exited;
  });
});
