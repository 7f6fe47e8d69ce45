import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import pg from "pg";
import { CONTAINER, IMAGES, startContainer } from "./docker.ts";
import { freePort } from "./ports.ts";
import { eventually } from "./sshd.ts";

const urlOf = (port, database) => `postgres://anima@127.0.0.1:${port}/${database}`;
const flags = (port) => ["-p", `${port}`, "-N", "300"];

async function execute(port, sql) {
  const client = new pg.Client(urlOf(port, "postgres"));
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

async function startLocal(program, port) {
  const bin = dirname(realpathSync(program));
  const folder = mkdtempSync(join(tmpdir(), "anima-pg-"));
  // PostgreSQL refuses to run as root.
  const nobody = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {};
  if (nobody.uid) chownSync(folder, nobody.uid, nobody.gid);
  const options = { ...nobody, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  execFileSync(join(bin, "initdb"), ["-D", "data", "-U", "anima", "-A", "trust", "-E", "UTF8", "--no-sync"], options);
  let child;
  const server = {
    async start() {
      child = spawn(join(bin, "postgres"), ["-D", "data", "-h", "127.0.0.1", "-k", "", ...flags(port)], options);
      let log = "";
      await new Promise((resolve, reject) => {
        child.once("exit", () => reject(new Error(log)));
        child.stderr.on("data", (text) => {
          log = (log + text).slice(-4000);
          if (log.includes("ready to accept connections")) resolve();
        });
      });
    },
    async stop(signal) {
      if (child.kill(signal)) await once(child, "exit");
    },
    async close() {
      await server.stop("SIGQUIT");
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}

const startInContainer = (port) =>
  startContainer(
    IMAGES.postgres,
    [port],
    (container) =>
      container
        .withEnvironment({ POSTGRES_USER: "anima", POSTGRES_HOST_AUTH_METHOD: "trust", PGPORT: `${port}` })
        .withCommand(["postgres", ...flags(port)]),
    () =>
      eventually(() =>
        execute(port, "select").then(
          () => true,
          () => false,
        ),
      ),
  );

/** A private server on loopback, from the `postgres` program at `program` or in a container. */
export async function startPostgres(program) {
  const port = await freePort();
  const server = await (program === CONTAINER ? startInContainer(port) : startLocal(program, port));
  let serial = 0;
  return {
    ...server,
    /** SIGINT is an orderly stop, and SIGQUIT a crash. */
    stop: (signal = "SIGINT") => server.stop(signal),
    /** The URL of a new, empty database. */
    async createDatabase() {
      const name = `anima${++serial}`;
      await execute(port, `create database ${name}`);
      return urlOf(port, name);
    },
  };
}
