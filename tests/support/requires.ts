import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, it } from "vitest";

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
  postgres: ["postgres"],
  kafka: ["kafka-server-start.sh", "kafka-server-start"],
};

/**
 * A suite that needs a program, whose path it is given. Without the program the suite is skipped with the reason,
 * except in CI, where a skip would hide a missing install step.
 */
export function describeWith(need: keyof typeof PROGRAMS, title: string, suite: (path: string) => void): void {
  const names = PROGRAMS[need];
  const path = folders()
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((candidate) => existsSync(candidate));
  describe(title, () => {
    if (path) return suite(path);
    const reason = `${need} is not installed: found no ${names.join(" or ")} on PATH`;
    it(`needs ${need}`, ({ skip }) => {
      if (process.env.CI) throw new Error(`${reason}. Install it in .ci/run.`);
      skip(reason);
    });
  });
}
