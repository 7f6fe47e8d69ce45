import { runCli, type Suggest } from "../deploy/home/cli.ts";
import { MODES } from "../domain/conversation/events.ts";
import { EFFORTS } from "../domain/model/types.ts";
import { markBareFlags } from "./cli/bare-flags.ts";

process.argv = markBareFlags(process.argv);

const text = (describe: string) => ({ type: "string", requiresArg: true, describe }) as const;

const conversationIds: Suggest = (before) =>
  ["--resume", "replay"].includes(before.at(-1) ?? "")
    ? import("./cli/conversation-ids.ts").then((module) => module.conversationIds())
    : undefined;

await runCli(
  "anima-client",
  (cli) =>
    cli
      .command(
        "config",
        "Save the Habitat's address and a token, or show them",
        (command) =>
          command.options({
            "habitat-url": text("Such as http://127.0.0.1:2658"),
            token: text('"-" reads it from standard input, which keeps it out of the process list'),
          }),
        async (flags) => (await import("./cli/config.ts")).config(flags),
      )
      .command(
        "coding",
        "Work with the agent",
        (command) =>
          command
            .options({
              workspace: text("The folder to work in; by default the present one"),
              outpost: text("The instance id of the machine that has the workspace; by default this one"),
              ssh: text("Work on this SSH host: user@host, or an alias of your SSH config"),
              port: { type: "number", requiresArg: true, implies: "ssh", describe: "The SSH port" },
              identity: { ...text("The SSH private key's file"), implies: "ssh" },
              mode: { choices: MODES, describe: "By default ask" },
              model: text("provider/model; by default the Habitat's"),
              effort: { choices: EFFORTS, describe: "Reasoning effort" },
              resume: text("Go on with this conversation; without an id, pick one"),
              continue: { type: "boolean", describe: "Go on with this workspace's latest conversation" },
              worktree: { type: "boolean", describe: "Work in a new git worktree, on a new branch" },
              prompt: text('Run one turn and print the answer; piped input is added, and "-" waits for it'),
              json: { type: "boolean", implies: "prompt", describe: "Print the turn's events, one a line" },
            })
            .conflicts("ssh", "outpost")
            .conflicts("worktree", ["resume", "continue"])
            .conflicts("resume", ["continue", "workspace", "outpost"]),
        async (flags) => (await import("./cli/coding.ts")).coding(flags),
      )
      .command(
        "replay <id>",
        "Play a conversation back, with pause, step and speed",
        (command) =>
          command
            .positional("id", { type: "string", demandOption: true, describe: "The conversation" })
            .options({ speed: { type: "number", requiresArg: true, describe: "Times the recorded pace" } })
            .check(({ speed }) => speed === undefined || speed > 0 || "--speed takes a number above 0."),
        async (flags) => (await import("./tui/replay/replay.ts")).replay(flags),
      )
      .command("acp", "Serve an editor over the Agent Client Protocol, on standard input and output", {}, async () =>
        (await import("./acp/agent.ts")).acp(),
      )
      .command(
        "list",
        "List the conversations, newest activity first",
        (command) =>
          command.options({ json: { type: "boolean" }, archived: { type: "boolean" }, search: text("Words to find") }),
        async (flags) => (await import("./cli/list.ts")).list(flags),
      ),
  conversationIds,
);
