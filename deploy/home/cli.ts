import yargs, { type Argv } from "yargs";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import { plainText } from "../../domain/text.ts";

/** Runs a binary's commands. A failure prints its message alone, and exits 1; wrong usage exits 2. */
export async function runCli(name: string, define: (cli: Argv) => Argv): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on("error", () => process.exit());
  const cli = define(yargs(process.argv.slice(2)).scriptName(name))
    .parserConfiguration({ "duplicate-arguments-array": false })
    .demandCommand(1, "Name a command.")
    .strict()
    .version(false)
    .wrap(Math.min(120, process.stdout.columns ?? 120))
    .fail((message, error) => {
      if (!message) throw error;
      console.error(`${plainText(message)}\nRun "${name} --help" for usage.`);
      process.exit(2);
    });
  try {
    await cli.parseAsync();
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
