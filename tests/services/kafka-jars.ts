import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const KAFKA_VERSION = "4.4.0";
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "anima-tests");
export const KAFKA_JARS = join(CACHE, `kafka-${KAFKA_VERSION}`);

/** Through Maven and its settings. The folder appears only when it is whole. */
export function fetchKafka(mvn) {
  if (existsSync(KAFKA_JARS)) return;
  console.error(`Fetching Apache Kafka ${KAFKA_VERSION} into ${KAFKA_JARS}`);
  mkdirSync(CACHE, { recursive: true });
  const partial = mkdtempSync(`${KAFKA_JARS}.`);
  const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
  const settings = [`-Dkafka.version=${KAFKA_VERSION}`, `-DoutputDirectory=${partial}`];
  try {
    execFileSync(mvn, ["-B", "-q", goal, ...settings], { cwd: import.meta.dirname, stdio: ["ignore", 2, 2] });
    renameSync(partial, KAFKA_JARS);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
