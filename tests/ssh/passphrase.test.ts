import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished, vi } from "vitest";
import { openSession } from "../../deploy/ssh/session.ts";
import { describeWith } from "../support/requires.ts";
import { makeKey, startSshd } from "../support/sshd.ts";
import { startStack } from "../support/stack.ts";

describeWith("sshd", "a host that takes only keys", (path) => {
  it("asks for a key's passphrase only when that can help", async () => {
    const stack = await startStack({ probe: false });
    onTestFinished(() => stack.close());
    const sshd = await startSshd(stack, { sshd: path });
    vi.stubEnv("PATH", sshd.env.PATH);
    onTestFinished(() => void vi.unstubAllEnvs());
    execFileSync("ssh-keygen", ["-q", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", sshd.identity]);
    const { signal } = new AbortController();
    const answers = ["wrong", "open sesame"];
    const ask = vi.fn(async () => answers.shift());
    const refusal = (message) => ({ code: "UNAUTHENTICATED", message: expect.stringMatching(message) });

    await expect(openSession({ destination: "remote" }, undefined, signal)).rejects.toMatchObject(refusal(/ssh-agent/));
    const identity = join(sshd.folder, "other");
    makeKey(identity);
    const stranger = { destination: `${sshd.user}@127.0.0.1`, port: sshd.port, identity };
    await expect(openSession(stranger, ask, signal)).rejects.toMatchObject(refusal(/refused the key/));
    expect(ask).not.toHaveBeenCalled();

    const session = await openSession({ destination: "remote" }, ask, signal);
    expect(await text((await session.run("echo in")).stdout)).toBe("in\n");
    await session.close();
    expect(ask.mock.calls.flat()).toEqual([
      { kind: "secret", text: `Passphrase for ${sshd.identity}:` },
      { kind: "secret", text: `That was not right. Passphrase for ${sshd.identity}:` },
    ]);

    // A jump host's refusal is final too, so a tunnel does not try it for ever.
    sshd.configure(`Host remote\nProxyJump hop\nHost hop\nHostName 127.0.0.1\nPort ${sshd.port}`);
    await expect(openSession({ destination: "remote" }, ask, signal)).rejects.toMatchObject(
      refusal(/Permission denied/),
    );
  });
});
