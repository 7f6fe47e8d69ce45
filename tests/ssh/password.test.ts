import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import ssh2 from "ssh2";
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { bundle } from "../../deploy/build/bundle.ts";
import { openSsh2 } from "../../deploy/ssh/ssh2.ts";
import { freePort } from "../support/ports.ts";
import { describeWith } from "../support/requires.ts";
import { makeKey, startSshd } from "../support/sshd.ts";
import { createSandbox } from "../support/stack.ts";

describeWith("sshd", "the transport that can ask", (sshd) => {
  let sandbox;
  let server;
  let prompts;
  const at = (name) => join(sandbox.root, name);
  const keygen = (...args) => execFileSync("ssh-keygen", ["-q", ...args], { encoding: "utf8", stdio: "pipe" });
  const publicKey = (path) => fs.readFileSync(`${path}.pub`, "utf8").trim();
  const known = (line) => fs.writeFileSync(server.knownHosts, line);
  const kinds = () => prompts.map(({ kind }) => kind);

  beforeAll(async () => {
    sandbox = await createSandbox();
    keygen("-t", "rsa", "-b", "2048", "-N", "", "-f", at("rsa"));
    keygen("-t", "ecdsa", "-N", "open sesame", "-a", "1", "-f", at("locked"));
    keygen("-t", "rsa", "-b", "2048", "-N", "", "-f", at("second"));
    fs.writeFileSync(at("authorized"), ["rsa", "locked", "second"].map((name) => `${publicKey(at(name))}\n`).join(""));
    const config = `HostKey ${at("rsa")}\nAuthorizedKeysFile ${at("authorized")} ${at("sshd/id.pub")}`;
    server = await startSshd(sandbox, { sshd, config });
    vi.stubEnv("PATH", server.env.PATH);
  });
  afterAll(() => {
    vi.unstubAllEnvs();
    return sandbox.close();
  });
  beforeEach(() => {
    prompts = [];
    server.configure();
    known("");
    server.trust();
  });

  async function open(answers = [], target = {}, signal = new AbortController().signal) {
    const ask = async (prompt) => {
      prompts.push(prompt);
      return answers.shift() ?? null;
    };
    const session = await openSsh2({ destination: "remote", ...target }, ask, signal);
    onTestFinished(() => session.close());
    return session;
  }
  const output = async (session) => text((await session.run("echo hello")).stdout);
  const plain = (identity) => ({ destination: `${server.user}@127.0.0.1`, port: server.port, identity });

  /** A host whose `decide` judges each attempt. */
  async function host(decide, { trusted = true } = {}) {
    const seen = [];
    const listener = new ssh2.Server({ hostKeys: [fs.readFileSync(at("sshd/host_key"))] }, (client) => {
      const state = {};
      client.on("error", () => {});
      client.on("authentication", (attempt) => {
        seen.push(attempt.method);
        decide(attempt, state);
      });
      client.on("session", (accept) => accept().on("exec", (run) => run().end("hello\n")));
    });
    await once(listener.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void listener.close());
    const { port } = listener.address();
    if (trusted) server.trust(port);
    return { port, seen };
  }
  const byPassword = (attempt) =>
    attempt.password === "hunter2" ? attempt.accept() : attempt.reject(["keyboard-interactive", "password"]);

  it("runs commands with streams and exit codes", async () => {
    const session = await open();
    const { stdin, stdout, stderr, exited } = await session.run("cat; echo oops >&2; exit 3");
    const bytes = randomBytes(5_000_000);
    stdin.end(bytes);
    expect((await buffer(stdout)).equals(bytes)).toBe(true);
    expect([await text(stderr), await exited, prompts]).toEqual(["oops\n", 3, []]);
    const waiting = await session.run("cat");
    await session.close();
    expect([await session.closed, await waiting.exited]).toEqual([undefined, null]);
  });

  it("forwards a remote port, and survives a local end that is down", async () => {
    const echo = createServer((socket) => socket.pipe(socket));
    await once(echo.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void echo.close());
    const session = await open();
    const down = await session.forward({ host: "127.0.0.1", port: await freePort() });
    expect(await text(connect(down, "127.0.0.1"))).toBe("");
    const port = await session.forward({ host: "127.0.0.1", port: echo.address().port });
    expect(await text(connect(port, "127.0.0.1").end("ping"))).toBe("ping");
  });

  it("reports a dropped link and an abort", async () => {
    const session = await open();
    await session.run("kill -9 $PPID");
    expect(await session.closed).toMatchObject({ code: "OUTPOST_OFFLINE" });
    const stop = new AbortController();
    const other = await open([], {}, stop.signal);
    stop.abort(new Error("Stopped"));
    expect((await other.closed).message).toBe("Stopped");
  });

  it.each(["ProxyJump remote", "ProxyCommand ssh -W %h:%p remote"])("goes through %s", async (line) => {
    const { port } = await host(byPassword);
    server.configure(`Host inner\nHostName 127.0.0.1\nPort ${port}\n${line}`);
    expect(await output(await open(["hunter2"], { destination: "inner" }))).toBe("hello\n");
    await expect(open([], { destination: "inner", port: await freePort() })).rejects.toThrow(/proxy ended.*refused/s);
  });

  it("names a closed port and a wrong key", async () => {
    await expect(open([], { port: await freePort() })).rejects.toThrow("connection refused");
    makeKey(at("stranger"));
    await expect(open([], plain(at("stranger")))).rejects.toThrow(/Permission denied.*no key fits/);
  });

  it("asks for a key's passphrase, again after a wrong one", async () => {
    expect(await output(await open(["wrong", "open sesame"], plain(at("locked"))))).toBe("hello\n");
    expect(kinds()).toEqual(["secret", "secret"]);
    await expect(open([], plain(at("locked")))).rejects.toThrow("cancelled");
  });

  it("signs with ssh-agent", async () => {
    const agent = spawn("ssh-agent", ["-D", "-a", at("agent")]);
    onTestFinished(() => void agent.kill());
    await once(agent.stdout, "data");
    execFileSync("ssh-add", ["-q", at("second")], { env: { PATH: process.env.PATH, SSH_AUTH_SOCK: at("agent") } });
    server.configure(`IdentityAgent ${at("agent")}\nIdentitiesOnly no`);
    expect(await output(await open([], plain()))).toBe("hello\n");
  });

  it("goes on after a key that OpenSSH takes as the first of two factors", async () => {
    const config = `AuthenticationMethods publickey,publickey\nAuthorizedKeysFile ${at("authorized")}`;
    const strict = await startSshd(sandbox, { sshd, name: "strict", config });
    server.trust(strict.port, strict.hostKey);
    server.configure(`IdentityFile ${at("rsa")}\nIdentityFile ${at("second")}`);
    expect(await output(await open([], { port: strict.port }))).toBe("hello\n");
  });

  it.each(["no", "yes"])("shows an unknown host key and records it once (HashKnownHosts %s)", async (hash) => {
    server.configure(`HashKnownHosts ${hash}`);
    known("# no final newline");
    await expect(open(["no"])).rejects.toThrow("not accepted");
    expect(prompts[0].text).toContain(keygen("-lf", at("sshd/host_key.pub")).split(" ")[1]);
    await open(["yes"]);
    await open();
    expect(kinds()).toEqual(["host-key", "host-key"]);
    expect(fs.readFileSync(server.knownHosts, "utf8").includes("127.0.0.1")).toBe(hash === "no");
    expect(execFileSync("ssh", ["-o", "BatchMode=yes", "remote", "echo hello"]).toString()).toBe("hello\n");
  });

  it("follows HostKeyAlias and StrictHostKeyChecking, and prefers the known type of key", async () => {
    server.configure("HostKeyAlias box\nStrictHostKeyChecking yes");
    await expect(open(["yes"])).rejects.toThrow("StrictHostKeyChecking");
    known(`box ${publicKey(at("rsa"))}\r\n`);
    expect([await output(await open()), prompts]).toEqual(["hello\n", []]);
  });

  it("refuses a changed or revoked host key before any attempt or question", async () => {
    const { port, seen } = await host(byPassword, { trusted: false });
    server.trust(port, makeKey(at("former")));
    await expect(open(["yes"], { port })).rejects.toMatchObject({
      code: "FORBIDDEN",
      message: expect.stringContaining("has changed"),
    });
    known(`@revoked * ${server.hostKey}\n`);
    server.trust(port);
    await expect(open(["yes"], { port })).rejects.toThrow("revoked");
    expect([seen, prompts]).toEqual([[], []]);
  });

  it("gives a password three tries, and keeps the answers out of its error", async () => {
    const { port } = await host(byPassword);
    expect(await output(await open(["bad1", "bad2", "hunter2"], { port }))).toBe("hello\n");
    const error = await open(["bad1", "bad2", "bad3", "hunter2"], { port }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "UNAUTHENTICATED", message: expect.stringContaining("not accepted") });
    expect(kinds()).toEqual(Array(6).fill("secret"));
    expect(JSON.stringify([error, error.stack, prompts])).not.toMatch(/bad\d|hunter2/);
  });

  it("takes a key and then a second factor, whose questions stay text", async () => {
    const { port } = await host((attempt, state) => {
      if (attempt.method === "publickey" && !attempt.signature) return attempt.accept();
      if (attempt.method === "publickey") state.keyed = true;
      if (!state.keyed) return attempt.reject(["publickey"]);
      const again = (partial) => attempt.reject(["keyboard-interactive"], partial);
      if (attempt.method !== "keyboard-interactive") return again(attempt.method === "publickey");
      const questions = [
        { prompt: "Device: ", echo: true },
        { prompt: "\x1b[2JCode: ", echo: false },
      ];
      attempt.prompt(questions, (answers) => (answers.join() === "phone,123456" ? attempt.accept() : again(false)));
    });
    expect(await output(await open(["phone", "000000", "phone", "123456"], { port }))).toBe("hello\n");
    expect(kinds()).toEqual(["text", "secret", "text", "secret"]);
    expect(prompts[1].text).toContain("Code:");
    expect(prompts[1].text).not.toContain("\x1b");
  });

  it("works from a bundle, and lets the process end", async () => {
    const { port } = await host(byPassword);
    const main = `const { openSsh2 } = await import(${JSON.stringify(join(import.meta.dirname, "../../deploy/ssh/ssh2.ts"))});
      const session = await openSsh2({ destination: "remote", port: ${port} }, async () => "hunter2");
      for await (const chunk of (await session.run("echo hello")).stdout) process.stdout.write(chunk);
      await session.close();`;
    fs.writeFileSync(at("main.mjs"), main);
    await bundle("login", at("main.mjs"), at("built"));
    const child = spawn(process.execPath, [at("built/login.js")], { env: server.env });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    expect([stdout, stderr, code]).toEqual(["hello\n", "", 0]);
  });
});
