import { checkPort, runCli } from "../deploy/home/cli.ts";
import { operatorCommands } from "./cli/operator.ts";
import { tokenCommands } from "./cli/token.ts";

const port = {
  type: "number",
  requiresArg: true,
  coerce: checkPort,
  describe: "Default 2658; 0 takes a free one",
} as const;

await runCli("anima", (cli) => {
  cli
    .command(
      "up [dir]",
      "Start the Habitat and this machine's probe",
      (command) =>
        command.positional("dir", { type: "string", default: ".", describe: "The workspace to offer first" }).options({
          port,
          open: { type: "boolean", default: true, describe: "Open the workbench; --no-open does not" },
        }),
      async (flags) => (await import("./cli/up.ts")).up(flags),
    )
    .command(
      "serve",
      "Start the Habitat alone",
      (command) =>
        command.options({ port, host: { type: "string", requiresArg: true, describe: "Default 127.0.0.1" } }),
      async (flags) => void (await (await import("./cli/serve.ts")).serve(flags)),
    )
    .command("token", "Create, list and revoke tokens", tokenCommands);
  return operatorCommands(cli);
});
