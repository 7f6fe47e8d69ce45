import { fork, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { acquireLock, lockHolder } from "../../deploy/home/lock.ts";
import { messageOf } from "../../domain/errors.ts";
import { hasDocker, IMAGES } from "../support/docker.ts";
import { startKafka } from "../support/kafka.ts";
import { startPostgres } from "../support/postgres.ts";
import { findProgram, findServer, missing } from "../support/requires.ts";
import { eventually } from "../support/sshd.ts";
import { CACHE, fetchKafka } from "./kafka-jars.ts";

const LOCK = join(CACHE, "services.lock");
const VARIABLES = join(CACHE, "services.env");

function fetch() {
  if (hasDocker()) {
    for (const image of Object.values(IMAGES).filter((image) => !hasDocker(image)))
      spawnSync("docker", ["pull", image], { stdio: ["ignore", 2, 2] });
  }
  if (findServer("kafka")) return;
  const mvn = findProgram("mvn");
  if (!mvn || !findProgram("java")) throw new Error("Kafka needs Docker, or Java 25 and Maven.");
  fetchKafka(mvn);
}

/** In the background: holds the servers until it is told to stop. */
async function hold() {
  const stopped = new Promise((resolve) => process.on("SIGTERM", resolve));
  const lock = await acquireLock(LOCK);
  if ("heldBy" in lock) throw new Error("The services are being started already.");
  rmSync(VARIABLES, { force: true });
  const starting = [startPostgres(findServer("postgres")), startKafka(findServer("kafka"))];
  try {
    const [postgres, kafka] = await Promise.all(starting);
    const databaseUrl = await postgres.createDatabase();
    writeFileSync(VARIABLES, `export ANIMA_DATABASE_URL=${databaseUrl}\nexport ANIMA_KAFKA_BROKERS=${kafka.brokers}\n`);
    process.send({});
    // Containers are not children, and would not keep this process alive.
    const alive = setInterval(() => {}, 2 ** 30);
    await stopped;
    clearInterval(alive);
  } finally {
    await Promise.allSettled(starting.map(async (server) => (await server).close()));
    rmSync(VARIABLES, { force: true });
    lock.release();
  }
}

async function start() {
  if (!lockHolder(LOCK) || !existsSync(VARIABLES)) {
    fetch();
    if (!findServer("postgres")) throw new Error(missing("postgres"));
    mkdirSync(CACHE, { recursive: true });
    const holder = fork(import.meta.filename, ["hold"], { detached: true, stdio: "ignore" });
    const { error } = await new Promise((resolve) => {
      holder.once("message", resolve).once("disconnect", () => resolve({ error: "The services did not start." }));
    });
    if (holder.connected) holder.disconnect();
    holder.unref();
    if (error) throw new Error(error);
  }
  process.stdout.write(readFileSync(VARIABLES));
}

async function stop() {
  const pid = lockHolder(LOCK);
  if (pid) process.kill(pid);
  await eventually(() => !lockHolder(LOCK));
  console.error(pid ? "Stopped PostgreSQL and Kafka, and removed their data." : "The services are not running.");
}

try {
  const command = new Map(Object.entries({ start, stop, fetch, hold })).get(process.argv[2]);
  if (!command) throw new Error("Usage: npm run services -- start|stop|fetch");
  await command();
} catch (error) {
  if (process.connected) process.send({ error: messageOf(error) });
  console.error(messageOf(error));
  process.exitCode = 1;
}
