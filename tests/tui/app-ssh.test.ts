import { expect, it } from "vitest";
import { run, startRemote } from "../ssh/remote.fixture.ts";
import { describeWith } from "../support/requires.ts";
import { KEYS, openTerminal } from "../support/terminal.ts";

describeWith("sshd", "The terminal over SSH", () => {
  it("works over SSH, and reconnects to a conversation that is picked", async () => {
    const { stack, sshd, place } = await startRemote();
    const sum = () => `${stack.script([run("echo sum $((40 + 2))")])}${KEYS.enter}`;
    const first = openTerminal(stack, ["coding", ...place, "--mode", "auto"], { env: sshd.env });
    await first.waitFor("scripted ·");
    first.type(sum());
    await first.waitFor(/sum 42.* out, /s);
    first.type(KEYS.ctrlC);
    expect(await first.exited).toBe(0);

    const second = openTerminal(stack, ["coding", "--resume"], { env: sshd.env });
    await second.waitFor("Enter opens");
    second.type(KEYS.enter);
    await second.waitFor(/sum 42.*scripted ·/s);
    second.type(sum());
    await second.waitFor(/sum 42.*sum 42/s);
  });
});
