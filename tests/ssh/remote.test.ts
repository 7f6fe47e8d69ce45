import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { OUTPOST_EXEC } from "../../client/api/operations.ts";
import { REVOKE_TOKEN } from "../../client/api/settings.ts";
import { freePort } from "../support/ports.ts";
import { describeWith } from "../support/requires.ts";
import { eventually, makeKey, startSshd } from "../support/sshd.ts";
import { openTerminal } from "../support/terminal.ts";
import { run, startRemote } from "./remote.fixture.ts";

vi.setConfig({ testTimeout: 90_000 });
const done = { text: "done" };
const succeeded = { code: 0, stdout: "done\n" };
const outcome = ({ code, stdout, stderr }) => (code === 0 ? { code, stdout } : { code, stderr });

/** Makes `habitat.test` mean a loopback address, for one Node process and its children. */
function resolving(stack, address) {
  const path = join(stack.root, `resolve-${address}.cjs`);
  writeFileSync(
    path,
    `const dns = require("node:dns"), { lookup } = dns;
     dns.lookup = (host, ...rest) => lookup(host === "habitat.test" ? "${address}" : host, ...rest);`,
  );
  return { NODE_OPTIONS: `--require=${path}` };
}

async function startNamedHabitat(path, remoteAddress) {
  const port = await freePort();
  const url = `http://habitat.test:${port}`;
  const remote = await startRemote((stack) => ({ sshd: path, remoteEnv: resolving(stack, remoteAddress) }));
  const { stack } = remote;
  await stack.habitat.stop();
  stack.url = `http://127.0.0.1:${port}`;
  await stack.startHabitat({ env: { ANIMA_PUBLIC_URL: url } });
  return { ...remote, port, url, env: { ANIMA_HABITAT_URL: url, ...resolving(stack, "127.0.0.1") } };
}

describeWith("sshd", "SSH Remote", (path) => {
  it("H7: installs once on a host without Node, with one outpost token, and works there as it does locally", async () => {
    const { stack, sshd, turn, start, linger, lastResult, outposts, sshTokens, probeFolder } = await startRemote({
      sshd: path,
    });
    const first = await turn([run("command -v node || echo no node in $HOME"), done]);
    expect(outcome(first)).toEqual(succeeded);
    expect(first.stderr).toContain("Installing the probe on remote: 100%");
    expect(lastResult()).toContain(`no node in ${sshd.home}`);
    expect(sshd.log.match(/Accepted publickey/g)).toHaveLength(1);
    const [pid] = sshd.probes();
    const { token } = JSON.parse(readFileSync(join(probeFolder(), "ssh.json"), "utf8"));
    expect(readFileSync(`/proc/${pid}/cmdline`, "utf8")).not.toContain(token);
    expect(readFileSync(`/proc/${pid}/environ`, "utf8")).not.toContain(stack.token);

    const conversationId = /--resume (\S+)/.exec(first.stderr)[1];
    const search = { tools: [{ name: "file_search", args: { pattern: "answer" } }] };
    const resumed = await start(["--resume", conversationId], [search, done]).exited;
    expect(outcome(resumed)).toEqual(succeeded);
    expect(resumed.stderr).not.toContain("Installing");
    expect(lastResult()).toContain("src/app.ts");

    await linger();
    const exec = async (tool) => (await stack.gql(OUTPOST_EXEC, { conversationId, tool, args: {} })).outpostExec.output;
    expect(await exec("file_list")).toContain("app.ts");
    expect(JSON.parse(await exec("project_context")).rules).toMatchObject([{ name: "tabs", always: true }]);
    expect(sshd.probes()).toEqual([pid]);
    expect(await outposts()).toMatchObject([{ online: true, ssh: { destination: "remote" } }]);
    expect(await sshTokens()).toMatchObject([{ role: "outpost" }]);
  });

  it("lets two first clients install at once, and replaces a revoked token and an idle older probe", async () => {
    const { stack, sshd, turn, outposts, sshTokens, probeFolder } = await startRemote({ sshd: path });
    const bin = join(sshd.home, ".anima/bin");
    let arrived = 0;
    const meet = () => eventually(() => arrived === 2).then(() => done);
    const step = () => ++arrived && meet();
    expect((await Promise.all([turn([step]), turn([step])])).map(outcome)).toEqual([succeeded, succeeded]);
    expect(readdirSync(bin)).toEqual(["anima-probe", expect.stringMatching(/^probe-/)]);
    const tokens = await sshTokens();
    expect(tokens).toHaveLength(1);

    await stack.gql(REVOKE_TOKEN, { name: tokens[0].name });
    expect(outcome(await turn())).toEqual(succeeded);

    const [older] = sshd.probes();
    const state = join(probeFolder(), "ssh.json");
    writeFileSync(state, JSON.stringify({ ...JSON.parse(readFileSync(state, "utf8")), build: "older" }));
    expect(outcome(await turn())).toEqual(succeeded);
    expect(sshd.probes()).not.toContain(older);
    expect([(await outposts()).length, (await sshTokens()).length]).toEqual([1, 1]);
  });

  it("attaches straight to a Habitat that the remote can reach, and stays when the client has left", async () => {
    const { turn, env, url, routes, outposts } = await startNamedHabitat(path, "127.0.0.1");
    expect(outcome(await turn([run("true"), done], env))).toEqual(succeeded);
    expect(routes()).toEqual([{ habitatUrl: url }]);
    expect(await outposts()).toMatchObject([{ online: true }]);
  });

  it("tunnels when the address leads the remote to something else, which gets no token", async () => {
    const { turn, env, port } = await startNamedHabitat(path, "127.0.0.2");
    const seen = [];
    const other = createServer((request, response) => {
      seen.push(request.url);
      response.writeHead(200, { "anima-habitat": "another" }).end('{"ok":true}');
    });
    await once(other.listen(port, "127.0.0.2"), "listening");
    onTestFinished(() => other.close());
    expect(outcome(await turn([run("true"), done], env))).toEqual(succeeded);
    expect(seen).toEqual(["/healthz"]);
  });

  it("H4, H5, H6: follows Include and ProxyJump, sends the login shell one word, and ignores its greeting", async () => {
    const { stack, sshd, turn } = await startRemote((stack) => {
      const shell = join(stack.root, "odd-shell");
      const text = `#!/bin/sh\nprintf 'Welcome!\\nupload\\nno line end'\necho hello >&2\n[ "$SSH_ORIGINAL_COMMAND" = sh ] && exec sh\n`;
      writeFileSync(shell, text, { mode: 0o755 });
      return { sshd: path, config: `ForceCommand ${shell}` };
    });
    const jump = await startSshd(stack, { sshd: path, name: "jump" });
    sshd.trust(jump.port, jump.hostKey);
    const included = join(sshd.folder, "included");
    const lines = `Host remote\nProxyJump hop\nRequestTTY force\nRemoteCommand tmux\nHost hop\nHostName 127.0.0.1\nPort ${jump.port}\nIdentityFile ${jump.identity}\n`;
    writeFileSync(included, lines, { mode: 0o600 });
    sshd.configure(`Include ${included}`);
    expect(outcome(await turn([run("true"), done]))).toEqual(succeeded);
    expect(jump.log).toContain("Accepted publickey");
  });

  it("shows an unknown host key for confirmation, and refuses a changed one", async () => {
    const { stack, sshd, turn, place } = await startRemote({ sshd: path });
    rmSync(sshd.knownHosts);
    expect((await turn()).stderr).toContain("The host key of remote is not known");
    const answer = async (text) => {
      const terminal = openTerminal(stack, ["coding", ...place, "--prompt", stack.script([done])], { env: sshd.env });
      await terminal.waitFor(/SHA256:[\s\S]*Trust this host/);
      terminal.type(`${text}\r`);
      return terminal.exited;
    };
    expect([await answer("no"), existsSync(sshd.knownHosts)]).toEqual([1, false]);
    expect(await answer("yes")).toBe(0);
    expect(readFileSync(sshd.knownHosts, "utf8")).toContain(sshd.hostKey);

    rmSync(sshd.knownHosts);
    sshd.trust(sshd.port, makeKey(join(sshd.folder, "other")));
    expect(await turn()).toMatchObject({ code: 1, stderr: expect.stringContaining("host key of remote has changed") });
  });

  it("names the cause of a wrong destination, host, key, platform, upload or path", async () => {
    const { sshd, start, place, workspace } = await startRemote({ sshd: path });
    const fails = async (args, cause) =>
      expect(await start(args).exited).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
    const there = ["--workspace", workspace.root];
    await fails(["--ssh=-V", ...there], /not an SSH destination/);
    await fails(["--ssh", "remote", "--workspace", "src"], /absolute path/);
    await fails([...place, "--port", String(await freePort())], /Could not connect to remote[\s\S]*refused/);
    await fails([...place, "--identity", "absent"], /identity file .*absent does not exist/);
    makeKey(join(sshd.folder, "other"));
    const address = ["--ssh", `${sshd.user}@127.0.0.1`, "--port", String(sshd.port)];
    await fails([...address, "--identity", join(sshd.folder, "other"), ...there], /refused the key/);

    for (const [program, says, cause] of [
      ["uname", "Darwin arm64", /this host is Darwin arm64/],
      ["sha256sum", "0 -", /does not match its checksum/],
    ]) {
      const file = join(sshd.remoteBin, program);
      renameSync(file, `${file}.real`);
      writeFileSync(file, `#!/bin/sh\necho ${says}\n`, { mode: 0o755 });
      await fails(place, cause);
      renameSync(`${file}.real`, file);
    }
    expect(readdirSync(join(sshd.home, ".anima/bin"))).toEqual([]);
    await fails([...address, "--identity", sshd.identity, "--workspace", "/no/such/folder"], /\/no\/such\/folder/);
  });
});
