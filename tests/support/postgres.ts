import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import pg from "pg";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** A private server on loopback, from the `postgres` program at `program`. */
export async function startPostgres(program) {
  const bin = dirname(realpathSync(program));
  const folder = mkdtempSync(join(tmpdir(), "anima-pg-"));
  // PostgreSQL refuses to run as root.
  const nobody = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {};
  if (nobody.uid) chownSync(folder, nobody.uid, nobody.gid);
  const options = { ...nobody, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  execFileSync(join(bin, "initdb"), ["-D", "data", "-U", "anima", "-A", "trust", "-E", "UTF8", "--no-sync"], options);
  const port = await freePort();
  const urlOf = (database) => `postgres://anima@127.0.0.1:${port}/${database}`;
  let child;
  let serial = 0;
  const server = {
    async start() {
      child = spawn(
        join(bin, "postgres"),
        ["-D", "data", "-p", `${port}`, "-h", "127.0.0.1", "-k", "", "-N", "300"],
        options,
      );
      let log = "";
      await new Promise((resolve, reject) => {
        child.once("exit", () => reject(new Error(log)));
        child.stderr.on("data", (text) => {
          log = (log + text).slice(-4000);
          if (log.includes("ready to accept connections")) resolve();
        });
      });
    },
    /** SIGINT is an orderly stop, and SIGQUIT a crash. */
    async stop(signal = "SIGINT") {
      if (child.kill(signal)) await once(child, "exit");
    },
    /** The URL of a new, empty database. */
    async createDatabase() {
      const client = new pg.Client(urlOf("postgres"));
      const name = `anima${++serial}`;
      await client.connect();
      await client.query(`create database ${name}`).finally(() => client.end());
      return urlOf(name);
    },
    async close() {
      await server.stop("SIGQUIT");
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}
