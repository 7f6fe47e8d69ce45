import { hash } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readConfig, writePrivateFile } from "../../deploy/home/config-file.ts";
import type { ConfiguredServer } from "./config.ts";

const stored = z.object({
  definitionHash: z.string().optional(),
  answers: z.record(z.string(), z.string()).optional(),
});

/** The answers to `${input:…}`, in Anima's home on the outpost. Each goes only to the definition it was given for. */
export class Answers {
  constructor(
    private readonly home: string,
    private readonly root: string,
  ) {}

  #path(server: string): string {
    return join(this.home, "mcp-inputs", `${hash("sha256", JSON.stringify([this.root, server]))}.json`);
  }

  /** With the defaults of the questions that have none. */
  of({ info, questions }: ConfiguredServer): Map<string, string> {
    if (questions.length === 0) return new Map();
    const { definitionHash, answers = {} } = readConfig(this.#path(info.name), stored);
    const defaults = questions.flatMap((each) =>
      each.default === undefined ? [] : [[each.id, each.default] as const],
    );
    return new Map([...defaults, ...Object.entries(definitionHash === info.definitionHash ? answers : {})]);
  }

  add(server: ConfiguredServer, given: Record<string, string>): void {
    if (Object.keys(given).length === 0) return;
    const { name, definitionHash } = server.info;
    const answers = { ...Object.fromEntries(this.of(server)), ...given };
    writePrivateFile(this.#path(name), JSON.stringify({ definitionHash, answers }));
  }

  forget(server: string): void {
    rmSync(this.#path(server), { force: true });
  }
}
