import { copyFileSync, existsSync, realpathSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { z } from "zod";
import { choosePlace } from "../../commands/conversation-commands.ts";
import { shellWord } from "../../deploy/home/cli.ts";
import { readConfig, updateConfig } from "../../deploy/home/config-file.ts";
import { configPath, saveConnection } from "../../deploy/home/connection.ts";
import { ensureLocalProbe } from "../../deploy/home/local-probe.ts";
import { animaHome } from "../../deploy/home/paths.ts";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import type { Role, Tokens } from "../tokens.ts";
import { serve } from "./serve.ts";

/** The same token at every start, so that browsers stay signed in. A revoked one is replaced. */
async function localToken(home: string, tokens: Tokens, role: Role, name: string): Promise<string> {
  const path = join(home, "local-tokens.json");
  const held = readConfig(path, z.record(z.string(), z.string()))[role];
  if (held && (await tokens.find(held))) return held;
  const taken = (await tokens.list()).some((token) => token.name === name);
  const token = await tokens.create(role, taken ? undefined : name);
  updateConfig(path, { [role]: token });
  return token;
}

async function configureClient(home: string, tokens: Tokens, habitatUrl: string, token: string): Promise<void> {
  const path = configPath(home, "client");
  const old = readConfig(path, z.looseObject({ habitatUrl: z.string().optional(), token: z.string().optional() }));
  if (old.token && old.habitatUrl !== habitatUrl && !(await tokens.find(old.token))) {
    copyFileSync(path, `${path}.previous`);
    console.log(`The client was set up for ${old.habitatUrl}; that is kept in ${path}.previous.`);
  }
  saveConnection(home, "client", { habitatUrl, token });
}

/** A command line for this very installation's client, which in a checkout is not on the user's PATH. */
function clientCommand(home: string): string {
  const program = join(import.meta.dirname, "anima-client.js");
  const installed = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "anima-client"))
    .some((path) => !path.includes("node_modules") && existsSync(path) && realpathSync(path) === program);
  const command = installed ? "anima-client" : `node ${shellWord(program)}`;
  return process.env.ANIMA_HOME ? `ANIMA_HOME=${shellWord(home)} ${command}` : command;
}

export async function up(flags: { dir: string; port?: number; open: boolean }): Promise<void> {
  const workspace = resolve(flags.dir);
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new AnimaError("BAD_INPUT", `${workspace} is not a folder.`);
  }
  const home = animaHome();
  const { habitat, server } = await serve(flags);
  const token = await localToken(home, habitat.tokens, "operator", "local");
  await configureClient(home, habitat.tokens, server.url, token);
  const connection = {
    habitatUrl: server.url,
    token: await localToken(home, habitat.tokens, "outpost", "local-probe"),
  };
  const { instanceId } = await ensureLocalProbe({ home, connection, habitatId: habitat.id, detached: false });
  await choosePlace(habitat, "local", { outpostInstanceId: instanceId, workspaceRoot: workspace }).catch((error) =>
    console.error(messageOf(error)),
  );
  console.log(`This machine is attached as outpost ${instanceId}.

  Workbench  ${server.url}/#token=${token}
  Terminal   ${clientCommand(home)} coding --workspace ${shellWord(workspace)}

Ctrl+C stops Anima. Open turns go on at the next start.`);
  if (!flags.open) return;
  const { default: open } = await import("open");
  // Without a desktop there is no browser to open, and the link above serves.
  await open(`${server.url}/#token=${server.ticketFor(token)}`).catch(() => {});
}
