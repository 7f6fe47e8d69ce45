import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream";
import ssh2 from "ssh2";
import { expect, it, onTestFinished } from "vitest";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { KEYS, openTerminal } from "../support/terminal.ts";
import { startRemote } from "./remote.fixture.ts";

const PASSWORD = "correct horse";

/** sshd checks passwords only against system accounts, so this stands in for it: real commands, real forwarding. */
async function passwordHost({ folder, home }) {
  const clients = [];
  const server = new ssh2.Server({ hostKeys: [readFileSync(join(folder, "host_key"))] }, (client) => {
    clients.push(client);
    client.on("error", () => {});
    client.on("authentication", (attempt) =>
      attempt.password === PASSWORD ? attempt.accept() : attempt.reject(["password"]),
    );
    client.on("session", (accept) =>
      accept().on("exec", (run, _, { command }) => {
        const channel = run();
        const child = spawn("/bin/sh", ["-c", command], { cwd: home, env: { HOME: home, PATH: "/usr/bin:/bin" } });
        channel.pipe(child.stdin.on("error", () => {}));
        child.stdout.pipe(channel, { end: false });
        child.stderr.pipe(channel.stderr, { end: false });
        client.on("close", () => child.stdin.end());
        child.on("close", (code) => {
          channel.exit(code ?? 1);
          channel.end();
        });
      }),
    );
    client.on("request", async (accept, _, name, { bindAddr }) => {
      if (name !== "tcpip-forward") return accept?.();
      const port = createServer((socket) =>
        client.forwardOut(bindAddr, port.address().port, "127.0.0.1", 1, (error, channel) =>
          error ? socket.destroy() : socket.destroyed ? channel.close() : pipeline(socket, channel, socket, () => {}),
        ),
      );
      await once(port.listen(0, "127.0.0.1"), "listening");
      client.on("close", () => port.close());
      accept(port.address().port);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { port: server.address().port, drop: () => clients.splice(0).map((client) => client.end()) };
}

describeWith("sshd", "a host that needs a password", (path) => {
  it("is worked on from the TUI, project MCP included, asks again after a drop, and keeps the password nowhere", async () => {
    const { stack, sshd, workspace } = await startRemote({ sshd: path });
    const everything = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
    workspace.write(
      ".mcp.json",
      JSON.stringify({ mcpServers: { all: { command: process.execPath, args: [everything] } } }),
    );
    const { port, drop } = await passwordHost(sshd);
    sshd.trust(port);
    const args = [
      "coding",
      "--ssh",
      "someone@127.0.0.1",
      "--port",
      `${port}`,
      "--workspace",
      workspace.root,
      "--mode",
      "auto",
    ];
    const terminal = openTerminal(stack, args, { env: sshd.env });
    await terminal.waitFor(/password/i);
    terminal.type(`${PASSWORD}\r`);
    await terminal.waitFor(/auto/i);
    terminal.paste(stack.script([call("file_read", { path: "src/app.ts" }), { text: "Read it." }]));
    await terminal.waitFor("[script:");
    terminal.type("\r");
    await terminal.waitFor("Read it.");

    const conversation = stack.conversation((await stack.gql("{ conversations { id } }")).conversations[0].id);
    await conversation.event("TurnEnded");

    drop();
    const onScreen = (pattern) => terminal.waitFor(() => pattern.test(terminal.screen()));
    const connectAgain = async () => {
      await onScreen(/needs a new login\. +↓ to choose/);
      terminal.type(KEYS.down + KEYS.enter);
      await onScreen(/Password for someone@127.0.0.1:\n┃ Hidden/);
    };
    await onScreen(/needs a new login/);
    terminal.type("my draft");
    await connectAgain();
    terminal.type(KEYS.ctrlC);
    await onScreen(/was cancelled/);
    await connectAgain();
    terminal.type("wrong\rtyped ahead\r");
    await onScreen(/That was not accepted/);
    terminal.type(`${PASSWORD}\r`);
    await onScreen(/Reconnected to someone@127.0.0.1\s+┃ my draft/);

    await conversation.mutate("trustMcpServer", 'server: "all"');
    const { results } = await conversation.turn([call("mcp_all_echo", { message: "over SSH" })]);
    expect(results).toMatchObject([{ ok: true, output: expect.stringContaining("over SSH") }]);

    terminal.type(`${KEYS.ctrlC}/fork\r`);
    await terminal.waitFor(/Reconnected to.*── .*Read it\..*┃ Ask/s);
    expect(terminal.scrollback().match(/Password for/g)).toHaveLength(1);

    const files = [stack.home(), stack.home("laptop"), join(sshd.home, ".anima/probes")]
      .flatMap((home) => readdirSync(home, { recursive: true }).map((name) => join(home, name)))
      .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
    expect(files.filter((file) => readFileSync(file).includes(PASSWORD))).toEqual([]);
    for (const secret of [PASSWORD, "typed ahead"]) expect(terminal.raw()).not.toContain(secret);
  });
});
