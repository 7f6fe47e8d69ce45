import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, it } from "vitest";
import { KAFKA_JARS } from "../services/kafka-jars.ts";
import { CONTAINER, hasDocker, IMAGES } from "./docker.ts";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";

/** Debian keeps servers off an ordinary user's PATH. */
const folders = () => [
  ...(process.env.PATH ?? "").split(delimiter).filter(Boolean),
  "/usr/sbin",
  ...(existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : []).map((v) => join(DEBIAN_POSTGRES, v, "bin")),
];

const PROGRAMS = {
  chromium: ["chromium", "chromium-browser", "google-chrome"],
  sshd: ["sshd"],
  nginx: ["nginx"],
  postgres: ["postgres"],
  java: ["java"],
  mvn: ["mvn"],
};

type Need = keyof typeof PROGRAMS | "kafka";

export const findProgram = (name: keyof typeof PROGRAMS): string | undefined =>
  folders()
    .flatMap((folder) => PROGRAMS[name].map((file) => join(folder, file)))
    .find((candidate) => existsSync(candidate));

/** `CONTAINER` where Docker runs and has the server's image, else the program that runs it. */
export function findServer(need: Need): string | undefined {
  if (need in IMAGES && hasDocker(IMAGES[need])) return CONTAINER;
  if (need === "kafka") return existsSync(KAFKA_JARS) ? findProgram("java") : undefined;
  return findProgram(need);
}

export const missing = (need: Need): string =>
  need === "kafka"
    ? "kafka is not installed: with Docker, or Java 25 and Maven, run `npm run services -- fetch`"
    : `${need} is not installed: found no ${PROGRAMS[need].join(" or ")} on PATH`;

/**
 * A suite that needs a program, and is given what `findServer` finds. Without it the suite is skipped with the reason,
 * except in CI, where a skip would hide a missing install step.
 */
export function describeWith(need: Need, title: string, suite: (path: string) => void): void {
  const path = findServer(need);
  describe(title, () => {
    if (path) return suite(path);
    it(`needs ${need}`, ({ skip }) => {
      if (process.env.CI) throw new Error(`${missing(need)}. Install it in .ci/run.`);
      skip(missing(need));
    });
  });
}
