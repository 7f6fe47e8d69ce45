import module from "node:module";
import { join } from "node:path";
import yargs, { type Argv } from "yargs";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import { plainText } from "../../domain/text.ts";
import manifest from "../../package.json" with { type: "json" };
import { LEAST_NODE } from "./least-node.ts";

// npm installs a package on any Node, with only a warning. A named import of a newer built-in would fail before this.
if (Number.parseInt(process.versions.node, 10) < LEAST_NODE) {
  console.error(`Anima needs Node ${LEAST_NODE} or later, and this is ${process.version}.`);
  process.exit(1);
}

/** The values that may follow these words of a command line, where only the binary can know them. */
export type Suggest = (before: string[]) => Promise<string[]> | undefined;

/** The parser that all three binaries share. Wrong usage prints its message and exits 2. */
export function parser(name: string): Argv {
  return (
    yargs(process.argv.slice(2))
      .scriptName(name)
      // A prompt may begin with a dash.
      .parserConfiguration({ "dot-notation": false, "nargs-eats-options": true })
      // An unset shell variable gives an empty value, which must never fall back to a default.
      .check((flags, options) => {
        const lists = (options as unknown as { array: string[] }).array;
        for (const [key, value] of Object.entries(flags)) {
          if (key === "_") continue;
          if ([value].flat().includes("")) return `--${key} is empty.`;
          if (Array.isArray(value) && !lists.includes(key)) return `--${key} was given more than once.`;
        }
        return true;
      })
      .strict()
      .completion("completion", "Print a script that sets up completion in bash, zsh or fish")
      .version(manifest.version)
      .wrap(Math.min(120, process.stdout.columns ?? 120))
      .fail((message, error) => {
        if (!message) throw error;
        console.error(`${plainText(message)}\nRun "${name} --help" for usage.`);
        process.exit(2);
      })
  );
}

/** Runs a binary's commands. A failure prints its message alone, and exits 1. */
export async function runCli(name: string, define: (cli: Argv) => Argv, suggest?: Suggest): Promise<void> {
  // Beside the program, so that only who may change that can change its compiled code.
  module.enableCompileCache(join(import.meta.dirname, "compiled"));
  // A reader such as `head` may leave early.
  process.stdout.on("error", () => process.exit());
  // Answered apart from yargs, which goes on to run the command while it waits for an asynchronous completion.
  const values = process.argv[2] === "--get-yargs-completions" && suggest?.(process.argv.slice(3, -1));
  if (values) {
    // A failure printed here would land in the middle of the line being typed.
    process.stdout.write((await values.catch(() => [])).map((value) => `${plainText(value)}\n`).join(""), () =>
      process.exit(),
    );
    return;
  }
  try {
    await define(parser(name)).demandCommand(1, "Name a command.").parseAsync();
    // A server may never exit in the ordinary way.
    module.flushCompileCache();
  } catch (error) {
    console.error(plainText(messageOf(error)));
    process.exit(1);
  }
}

export function checkPort(port: number): number {
  if (Number.isInteger(port) && port >= 0 && port <= 65_535) return port;
  throw new AnimaError("BAD_INPUT", "--port takes a number from 0 to 65535.");
}

export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** Rows of cells, as aligned lines. */
export function table(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  const line = (row: string[]) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join("  ")
      .trimEnd();
  return plainText(rows.map(line).join("\n"));
}
