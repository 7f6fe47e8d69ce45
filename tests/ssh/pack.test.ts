import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ROOT } from "../../deploy/build/bundle.ts";
import { writeArchive } from "../../deploy/pack/archive.ts";
import { LAUNCHER } from "../../deploy/pack/launcher.ts";
import { ensureProbePack } from "../../deploy/pack/pack.ts";
import { ripgrepVersion } from "../../deploy/pack/parts.ts";
import { binary } from "../support/build.ts";
import { cleanEnv } from "../support/processes.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack({ probe: false });
});
afterAll(() => stack.close());

const fresh = () => fs.mkdtempSync(join(stack.root, "pack-"));
const digest = (bytes, kind = "sha256", encoding = "hex") => createHash(kind).update(bytes).digest(encoding);

function unpack({ archive }) {
  const folder = fresh();
  execFileSync("tar", ["-xzf", archive, "-C", folder]);
  return folder;
}

function script(path, body) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

describe.runIf(process.platform === "linux" && process.arch === "x64")("on Linux x64", () => {
  let pack;
  let folder;
  beforeAll(async () => {
    pack = await ensureProbePack({ home: fresh(), bundles: dirname(binary("anima-probe")) });
    folder = unpack(pack);
  });

  it("attaches and searches with no Node on PATH and nothing else in its environment", async () => {
    const env = { PATH: fresh(), ANIMA_HOME: fresh(), ANIMA_HABITAT_URL: stack.url, ANIMA_TOKEN: stack.outpostToken };
    const probe = spawn(join(folder, "anima-probe"), { env, stdio: ["ignore", "pipe", "inherit"] });
    const closed = once(probe, "close");
    stack.onClose(() => probe.kill() && closed);
    const [, outpostInstanceId] = /attached as (\S+)/.exec(await once(probe.stdout, "data"));
    expect(fs.readlinkSync(`/proc/${probe.pid}/exe`)).toBe(join(folder, "runtime/node"));
    const chat = await stack.converse(stack.folder({ "a.txt": "a needle here\n" }), { outpostInstanceId });
    const { results } = await chat.turn([call("file_search", { pattern: "needle" }), { text: "Done." }]);
    expect(results[0].output).toContain("a needle here");
  });

  it("carries a working node-pty and the licences, and nothing of the other binaries", () => {
    const open = 'require("node-pty").spawn("/bin/sh", ["-c", "test -t 0"]).onExit((end) => console.log(end.exitCode))';
    expect(execFileSync(join(folder, "runtime/node"), ["-e", open], { cwd: folder, env: {} }).toString()).toBe("0\n");
    const files = fs.readdirSync(folder, { recursive: true });
    expect(files.filter((name) => name.endsWith("LICENSE"))).toHaveLength(4);
    expect(files.filter((name) => /^anima\.|anima-client|meta\.json|\.map$|\.test\./.test(name))).toEqual([]);
    const bytes = fs.readFileSync(pack.archive);
    expect(pack).toMatchObject({ checksum: digest(bytes), bytes: bytes.length, needsRemoteNode: false });
  });
});

describe("on another platform", () => {
  const served = new Map();
  const requests = [];
  const top = `node-${process.version}-linux-x64`;
  let url;
  let version;

  async function serve(path, files) {
    const archive = join(fresh(), "archive");
    await writeArchive(
      Object.entries(files).map(([name, text]) => ({ name, text })),
      archive,
    );
    return served.set(path, fs.readFileSync(archive)).get(path);
  }

  beforeAll(async () => {
    const server = createServer((request, response) => {
      const path = decodeURIComponent(request.url);
      requests.push(path);
      response.writeHead(served.has(path) ? 200 : 404).end(served.get(path));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    stack.onClose(() => server.close());
    url = `http://127.0.0.1:${server.address().port}`;
    const name = "@vscode/ripgrep-linux-x64";
    version = ripgrepVersion(ROOT);
    const ripgrep = await serve("/rg.tgz", {
      "package/package.json": JSON.stringify({ name, version }),
      "package/LICENSE": "MIT",
      "package/bin/rg": "ripgrep for Linux",
    });
    const dist = { tarball: `${url}/rg.tgz`, integrity: `sha512-${digest(ripgrep, "sha512", "base64")}` };
    served.set(`/${name}`, JSON.stringify({ name, versions: { [version]: { name, version, dist } } }));
    for (const mirror of ["good", "corrupt"]) {
      const release = `/${mirror}/${process.version}`;
      const node = await serve(`${release}/${top}.tar.gz`, {
        [`${top}/bin/node`]: "Node for Linux",
        [`${top}/LICENSE`]: "Node's licence",
      });
      served.set(`${release}/SHASUMS256.txt`, `${digest(mirror === "good" ? node : "other")}  ${top}.tar.gz\n`);
    }
  });

  /** An installation as on a Mac, where npm leaves ripgrep's Linux build out. */
  function mac(mirror, registry = url) {
    const [bundles, home] = [fresh(), fresh()];
    fs.writeFileSync(join(bundles, "anima-probe.js"), "// one");
    const ripgrep = "node_modules/@vscode/ripgrep";
    fs.cpSync(join(ROOT, ripgrep), join(bundles, ripgrep), { recursive: true });
    const npm = { npm_config_registry: registry, npm_config_update_notifier: "false" };
    const env = cleanEnv(home, { ...npm, NODEJS_ORG_MIRROR: `${url}/${mirror}/` });
    const progress = [];
    return { home, bundles, env, platform: "darwin-arm64", progress, onProgress: (text) => progress.push(text) };
  }

  it("packs the makers' Linux builds once, and again only when a part changes", async () => {
    const options = mac("good");
    const pack = await ensureProbePack(options);
    const folder = unpack(pack);
    const read = (name) => fs.readFileSync(join(folder, name), "utf8");
    expect(pack.needsRemoteNode).toBe(false);
    expect([read("runtime/node"), read("runtime/LICENSE")]).toEqual(["Node for Linux", "Node's licence"]);
    expect(read("node_modules/@vscode/ripgrep-linux-x64/bin/rg")).toBe("ripgrep for Linux");
    expect(fs.readdirSync(join(folder, "node_modules"))).toEqual(["@vscode"]);

    requests.length = options.progress.length = 0;
    expect(await ensureProbePack(options)).toEqual(pack);
    expect(options.progress).toEqual([]);
    fs.truncateSync(pack.archive, 10);
    expect(await ensureProbePack(options)).toEqual(pack);
    expect(fs.statSync(pack.archive).size).toBe(pack.bytes);
    for (const text of ["// second", "// the third", "// and the fourth", "// one"]) {
      fs.writeFileSync(join(options.bundles, "anima-probe.js"), text);
      expect((await ensureProbePack(options)).checksum === pack.checksum).toBe(text === "// one");
    }
    expect(requests).toEqual([]);
    expect(fs.readdirSync(dirname(pack.archive)).filter((name) => name.endsWith(".tar.gz"))).toHaveLength(3);
  });

  it("leaves out a Node that fails its checksum, and tries again only when told to", async () => {
    const options = mac("corrupt");
    const pack = await ensureProbePack(options);
    expect(pack.needsRemoteNode).toBe(true);
    expect(options.progress.join("\n")).toContain("does not match its checksum");
    expect(fs.readdirSync(unpack(pack))).not.toContain("runtime");
    options.env.NODEJS_ORG_MIRROR = `${url}/good`;
    expect(await ensureProbePack(options)).toEqual(pack);
    expect((await ensureProbePack({ ...options, retry: true })).needsRemoteNode).toBe(false);
  });

  it("names ripgrep when the registry does not have it", async () => {
    await expect(ensureProbePack(mac("good", `${url}/empty/`))).rejects.toThrow(`ripgrep-linux-x64@${version}`);
  });
});

describe("H7: the launcher, when the packed runtime does not run", () => {
  const working = (path) => script(path, `exec '${process.execPath}' "$@"`);

  function launch(prepare) {
    const home = join(fresh(), "a home");
    script(join(home, "pack/runtime/node"), "echo 'GLIBC_2.99 not found' >&2; exit 1");
    fs.writeFileSync(join(home, "pack/anima-probe"), LAUNCHER, { mode: 0o755 });
    const echo = 'console.log(process.argv[2], require("fs").readFileSync(0, "utf8"))';
    fs.writeFileSync(join(home, "pack/anima-probe.js"), echo);
    const older = 'Object.defineProperty(process.versions, "node", { value: "25.9.0" });';
    script(join(home, "old/node"), `exec '${process.execPath}' -e '${older}'"$2"`);
    const SHELL = script(join(home, "shell"), "read swallowed; echo Welcome");
    prepare(home);
    const env = { HOME: home, PATH: `${home}/old:${home}/bin:.`, SHELL };
    return spawnSync(join(home, "pack/anima-probe"), ["a *"], { env, cwd: home, input: "input", encoding: "utf8" });
  }

  it.each([
    ["PATH", (home) => working(join(home, "bin/node"))],
    ["the login shell", (home) => script(join(home, "shell"), `echo Hi; echo '${working(join(home, "x/node"))}'`)],
    ["nvm", (home) => working(join(home, ".nvm/versions/node/v26.1.0/bin/node"))],
  ])("finds Node through %s, and passes on arguments and input", (_place, prepare) => {
    expect(launch(prepare)).toMatchObject({ status: 0, stdout: "a * input\n", stderr: "" });
  });

  it("lends the pack's libatomic to its Node on a host that has none", () => {
    const result = launch((home) => {
      script(join(home, "pack/runtime/lib/libatomic.so.1"), "");
      const found = `[ -f "$LD_LIBRARY_PATH/libatomic.so.1" ] && LD_LIBRARY_PATH= exec '${working(join(home, "x/node"))}' "$@"`;
      script(
        join(home, "pack/runtime/node"),
        `${found}; echo 'libatomic.so.1: cannot open shared object file'; exit 127`,
      );
    });
    expect(result).toMatchObject({ status: 0, stdout: "a * input\n", stderr: "" });
  });

  it("says what it needs and why each Node was no good", () => {
    const { status, stderr } = launch((home) => working(join(home, "node")));
    expect(status).toBe(127);
    expect(stderr).toMatch(/needs Node 26.*runtime\/node: GLIBC_2\.99 not found.*old\/node: too old/s);
  });
});
