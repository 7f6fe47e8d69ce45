import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, fetch } from "undici";
import { afterAll, beforeAll, expect, it } from "vitest";
import { freePort } from "../support/ports.ts";
import { startPostgres } from "../support/postgres.ts";
import { describeWith } from "../support/requires.ts";
import { call, gate } from "../support/scripted-model.ts";
import { createSandbox } from "../support/stack.ts";

/** The shipped example, with only its addresses and its certificate's folder changed. */
async function startNginx(program, sandbox, port, nodes) {
  const folder = sandbox.folder();
  const certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=anima";
  const files = "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem";
  execFileSync("openssl", `${certificate} ${files}`.split(" "), { cwd: folder.root, stdio: "pipe" });
  const example = readFileSync(new URL("../../deploy/proxy/anima.conf", import.meta.url), "utf8")
    .replace(/habitat-(\d):2658/g, (_, number) => `127.0.0.1:${nodes[number - 1].port}`)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/anima/tls", folder.root);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  folder.write(
    "nginx.conf",
    `daemon off; pid nginx.pid; error_log stderr notice; ${process.getuid() === 0 ? "user root;" : ""} events {}
     http { access_log off; ${temporary.join(" ")}\n${example} }`,
  );
  const child = spawn(program, ["-p", folder.root, "-c", "nginx.conf"], { env: {} });
  sandbox.onClose(() => child.kill() && once(child, "exit"));
  let log = "";
  await new Promise((resolve, reject) => {
    child.once("exit", () => reject(new Error(log)));
    child.stderr.on("data", (text) => {
      log += text;
      if (log.includes("start worker process")) resolve();
    });
  });
  return folder.path("fullchain.pem");
}

describeWith("nginx", "behind nginx", (nginx) =>
  describeWith("postgres", "two nodes on PostgreSQL", (program) => {
    let postgres;
    let sandbox;
    let url;
    let nodes;
    let nodeEnv;
    let laptop;
    let token;
    let dispatcher;
    const request = (path, options) => fetch(url + path, { dispatcher, ...options });
    async function startNode(port) {
      const node = sandbox.start("anima", ["serve", "--port", `${port}`], { machine: `node${port}`, env: nodeEnv });
      await node.printed(/listening on/);
      return Object.assign(node, { port });
    }
    const createToken = async (role) =>
      (await sandbox.run("anima", ["token", "create", "--role", role], { env: nodeEnv })).stdout.trim();

    beforeAll(async () => {
      [postgres, sandbox] = await Promise.all([startPostgres(program), createSandbox()]);
      const port = await freePort();
      url = `https://127.0.0.1:${port}`;
      nodeEnv = { ...sandbox.modelEnv, ANIMA_DATABASE_URL: await postgres.createDatabase(), ANIMA_PUBLIC_URL: url };
      nodes = await Promise.all([startNode(await freePort()), startNode(await freePort())]);
      const ca = await startNginx(nginx, sandbox, port, nodes);
      dispatcher = new Agent({ connect: { ca: readFileSync(ca) } });
      const tokens = await Promise.all([createToken("operator"), createToken("outpost")]);
      [token] = tokens;
      laptop = (ANIMA_TOKEN) => ({
        machine: "laptop",
        env: { ANIMA_HABITAT_URL: url, NODE_EXTRA_CA_CERTS: ca, ANIMA_TOKEN },
      });
      await sandbox.start("anima-probe", [], laptop(tokens[1])).printed(/attached as/);
    });
    afterAll(async () => {
      await dispatcher?.close();
      await sandbox.close();
      await postgres.close();
    });

    it("serves the API over https, and keeps metrics and other origins out", async () => {
      const ask = (origin, padding = 0) =>
        request("/graphql", {
          method: "POST",
          headers: { "content-type": "application/json", authorization: `Bearer ${token}`, origin },
          body: JSON.stringify({ query: "{ __typename }" }) + " ".repeat(padding),
        });
      const answers = await Promise.all([
        ask(url, 2 ** 21),
        ask("https://other.test"),
        request("/readyz"),
        request("/metrics"),
      ]);
      expect(answers.map(({ status }) => status)).toEqual([200, 403, 200, 404]);
    });

    it.each([
      ["SIGKILL", "SIGKILL"],
      ["SIGTERM", 0],
    ])("finishes a turn whose node gets %s, and runs nothing twice", async (signal, code) => {
      const folder = sandbox.folder();
      const append = (letter) => call("terminal_run", { command: `echo ${letter} >> count` });
      const answering = gate();
      let asked = 0;
      const half = () => {
        answering.open();
        return asked++ === 0 ? { text: "Half", hold: gate().hold } : append("y");
      };
      const prompt = sandbox.script([append("x"), half, { text: "Whole" }]);
      const before = nodes.map(({ stderr }) => stderr.length);
      const args = ["coding", "--workspace", folder.root, "--mode", "auto", "--prompt", prompt];
      const client = sandbox.start("anima-client", args, laptop(token));
      await answering.hold;
      const runner = nodes.findIndex(({ stderr }, index) => stderr.includes("Turn claimed", before[index]));
      expect((await nodes[runner].stop(signal)).code).toBe(code);
      expect(await client.exited).toMatchObject({ code: 0, stdout: expect.stringContaining("Whole") });
      expect(folder.read("count")).toBe("x\ny\n");
      nodes[runner] = await startNode(nodes[runner].port);
    });

    it("is alive but not ready while the database is away", async () => {
      await postgres.stop();
      const status = async (path) => (await fetch(`http://127.0.0.1:${nodes[0].port}${path}`)).status;
      expect([await status("/healthz"), await status("/readyz")]).toEqual([200, 503]);
      await postgres.start();
      await expect.poll(() => status("/readyz")).toBe(200);
    });
  }),
);
