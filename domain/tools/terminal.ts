import { z } from "zod";
import { defineTool } from "./contract.ts";

const seconds = z.number().positive().max(86_400);

export const terminalRun = defineTool({
  name: "terminal_run",
  description:
    "Run a shell line in a fresh shell, with no stdin, and return its output and exit code. Use `background` for servers and watchers.",
  place: "outpost",
  effect: "execute",
  input: z.strictObject({
    command: z.string().min(1),
    timeout: seconds.default(180).describe("Seconds"),
    workdir: z.string().optional(),
    background: z.boolean().optional(),
    pty: z.boolean().optional().describe("Use a tty; answer its prompts with terminal_process"),
  }),
});

export const terminalProcess = defineTool({
  name: "terminal_process",
  description: "Manage background commands, or page through the output of a command that was cut.",
  place: "outpost",
  effect: "execute",
  input: z.strictObject({
    action: z.enum(["list", "log", "wait", "input", "kill"]),
    id: z.string().optional(),
    text: z.string().optional().describe("input: sent to stdin as is"),
    offset: z.int().min(1).optional().describe("log: first line"),
    timeout: seconds.optional().describe("wait: seconds"),
  }),
});
