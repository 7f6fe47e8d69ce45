import type { Argv } from "yargs";
import { table } from "../../deploy/home/cli.ts";
import { animaHome } from "../../deploy/home/paths.ts";
import { AnimaError } from "../../domain/errors.ts";
import { ROLES, Tokens } from "../tokens.ts";

async function withTokens(work: (tokens: Tokens) => Promise<void>): Promise<void> {
  const { withStorage } = await import("../config.ts");
  await withStorage(animaHome(), ({ db }) => work(new Tokens(db)));
}

export const tokenCommands = (cli: Argv) =>
  cli
    .command(
      "create",
      "Print a new token; it cannot be shown again",
      (command) =>
        command.options({
          role: { choices: ROLES, demandOption: true },
          name: { type: "string", requiresArg: true, describe: "Shown as the actor of its events" },
        }),
      ({ role, name }) => withTokens(async (tokens) => console.log(await tokens.create(role, name))),
    )
    .command("list", "List the tokens' names and roles", {}, () =>
      withTokens(async (tokens) => {
        const rows = (await tokens.list()).map(({ name, role, createdAt }) => [name, role, createdAt]);
        console.log(table([["NAME", "ROLE", "CREATED"], ...rows]));
      }),
    )
    .command(
      "revoke <name>",
      "Revoke a token and close its connections",
      (command) => command.positional("name", { type: "string", demandOption: true }),
      ({ name }) =>
        withTokens(async (tokens) => {
          if (!(await tokens.revoke(name))) throw new AnimaError("NOT_FOUND", `There is no token named "${name}".`);
          console.log(`Revoked ${name}.`);
        }),
    )
    .demandCommand(1, "Name a command: create, list or revoke.");
