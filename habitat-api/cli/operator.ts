import type { Argv } from "yargs";
import { AnimaError } from "../../domain/errors.ts";

const conversation = { type: "string", demandOption: true, describe: "The conversation's id" } as const;

const number = (describe: string, refusal: string, accepts: (value: number) => boolean) =>
  ({
    type: "number",
    requiresArg: true,
    describe,
    coerce(value: number): number {
      if (value > 0 && accepts(value)) return value;
      throw new AnimaError("BAD_INPUT", refusal);
    },
  }) as const;

/** The commands that work on the Habitat's own storage. */
export const operatorCommands = (cli: Argv): Argv =>
  cli
    .command(
      "replay <id>",
      "Print a conversation as it happened",
      (command) =>
        command.positional("id", conversation).options({
          json: { type: "boolean", describe: "One event a line" },
          to: number("Stop after the event at this position", "--to takes a position from 1.", Number.isInteger),
          speed: number(
            "1 is the recorded pace; by default, at once",
            "--speed takes a number above 0.",
            Number.isFinite,
          ),
        }),
      async (flags) => (await import("./replay.ts")).replay(flags),
    )
    .command("verify", "Check every event and blob against its hash", {}, async () =>
      (await import("./verify.ts")).verify(),
    )
    .command(
      "export <id>",
      "Write a conversation to standard output",
      (command) =>
        command
          .positional("id", conversation)
          .option("format", { choices: ["jsonl", "markdown"] as const, default: "jsonl" as const, requiresArg: true }),
      async (flags) => (await import("./transfer.ts")).exportCommand(flags),
    )
    .command(
      "import <file>",
      "Add an exported conversation",
      (command) => command.positional("file", { type: "string", demandOption: true }),
      async (flags) => (await import("./transfer.ts")).importCommand(flags),
    )
    .command("rebuild", "Recreate the read models from the log", {}, async () =>
      (await import("./rebuild.ts")).rebuild(),
    )
    .command(
      "backup <path>",
      "Copy the database to a new file, even while serving",
      (command) => command.positional("path", { type: "string", demandOption: true }),
      async (flags) => (await import("./backup.ts")).backup(flags),
    )
    .command(
      "copy-to-postgres",
      "Copy this home's SQLite data into the empty ANIMA_DATABASE_URL, and verify it",
      {},
      async () => (await import("./copy.ts")).copyToPostgres(),
    )
    .command("doctor", "Check the model, the storage and the outposts", {}, async () =>
      (await import("./doctor.ts")).doctor(),
    );
