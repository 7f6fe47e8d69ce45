import { expect, it } from "vitest";
import { describeWith } from "../support/requires.ts";
import { openShell, viewShell } from "../support/shells.ts";
import { startRemote } from "./remote.fixture.ts";

describeWith("sshd", "a shell over SSH", (path) => {
  it("runs on the host, from the packed probe, and is still there on the next connection", async () => {
    const { stack, sshd, linger, outposts } = await startRemote({ sshd: path, remoteEnv: { SHELL: "/bin/bash" } });
    const first = await linger();
    const { conversations } = await stack.gql("{ conversations { id } }");
    const view = viewShell(stack.connection, await openShell(stack.connection, conversations[0].id));
    await view.run('x=7; echo "[$HOME|$ANIMA_TOKEN]"', /\[\/.*\]/);
    expect(view.text()).toContain(`[${sshd.home}|]`);
    await first.stop("SIGKILL");
    const second = await linger();
    await view.run("echo x$x", /x7/);
    expect((await outposts()).filter(({ ssh }) => ssh)).toHaveLength(1);
    view.leave();
    second.release();
    await second.exited;
  });
});
