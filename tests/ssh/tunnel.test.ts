import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished, vi } from "vitest";
import { startLink } from "../support/link.ts";
import { describeWith } from "../support/requires.ts";
import { eventually } from "../support/sshd.ts";
import { run, startRemote } from "./remote.fixture.ts";

vi.setConfig({ testTimeout: 90_000 });
const done = { text: "done" };

/** By binding it, so that nothing is sent to whoever may have it by now. */
const isFree = (port) =>
  new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });

describeWith("sshd", "the reverse tunnel", (path) => {
  it("H2, H3: comes back after 20 drops in mid-command, with one probe, one tunnel and one run", async () => {
    const { sshd, start, place, workspace, routes, lastResult } = await startRemote({ sshd: path });
    const link = await startLink(`http://127.0.0.1:${sshd.port}`);
    onTestFinished(() => link.close());
    const port = new URL(link.url).port;
    sshd.trust(port);
    const command = "echo x >> f; until [ -e go ]; do sleep 0.05; done; echo finished";
    const client = start([...place, "--port", port], [run(command), done]);
    await eventually(() => existsSync(join(workspace.root, "f")));
    const probes = sshd.probes();
    for (let drop = 1; drop <= 20; drop++) {
      link.cut();
      await eventually(() => client.stderr.match(/Reconnected/g)?.length >= drop);
    }
    expect(routes()).toHaveLength(1);
    workspace.write("go", "");
    expect(await client.exited).toMatchObject({ code: 0 });
    expect(lastResult()).toContain("finished");
    expect(readFileSync(join(workspace.root, "f"), "utf8")).toBe("x\n");
    expect(sshd.probes()).toEqual(probes);
  });

  it("goes with its client, even on kill -9, while the shared probe stays until the last has left", async () => {
    const { sshd, linger, routes, lastResult } = await startRemote({ sshd: path });
    mkdirSync(join(sshd.home, ".anima"));
    writeFileSync(join(sshd.home, ".anima/probe.json"), '{ "lingerSeconds": 1 }');
    const first = await linger();
    const second = await linger([run("echo still here"), done]);
    const ports = routes().map(({ tunnel }) => tunnel.port);
    expect([ports.length, sshd.probes().length]).toEqual([2, 1]);
    await first.stop("SIGKILL");
    await eventually(() => isFree(ports[0]));
    second.release();
    expect(await second.exited).toMatchObject({ code: 0 });
    expect(lastResult()).toContain("still here");
    await eventually(() => isFree(ports[1]));
    await eventually(() => sshd.probes().length === 0);
    expect(routes()).toEqual([]);
  });

  it("H1: serves nobody else, and the probe sends no token to a port that another has taken", async () => {
    const { linger, routes, probeFolder } = await startRemote({ sshd: path });
    const client = await linger();
    const [route] = routes();
    const visitor = connect(route.tunnel.port, "127.0.0.1");
    visitor.write(`GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\nAccept: application/json\r\n\r\n`);
    expect(await text(visitor).catch(() => "")).toBe("");

    await client.stop("SIGKILL");
    await eventually(async () => routes().length === 0 && (await isFree(route.tunnel.port)));
    const successor = createServer();
    await once(successor.listen(route.tunnel.port, "127.0.0.1"), "listening");
    onTestFinished(() => successor.close());
    const visited = once(successor, "connection");
    // As a link that was killed would leave it.
    writeFileSync(join(probeFolder(), "stale"), JSON.stringify(route));
    renameSync(join(probeFolder(), "stale"), join(probeFolder(), "routes/tunnel-1-stale.json"));
    const [socket] = await visited;
    socket.write(`HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n`);
    let heard = "";
    socket
      .on("data", (data) => {
        heard += data;
      })
      .on("error", () => {});
    await new Promise((closed) => socket.on("close", closed));
    expect(heard).toBe(route.tunnel.knock);
    await eventually(() => routes().length === 0);
  });

  it("H1: is fatal when the host forbids it", async () => {
    const { sshd, turn } = await startRemote({ sshd: path, config: "AllowTcpForwarding no" });
    expect(await turn()).toMatchObject({ code: 1, stderr: expect.stringContaining("AllowTcpForwarding") });
    expect(sshd.probes()).toEqual([]);
  });
});
