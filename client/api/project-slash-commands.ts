import { AnimaError } from "../../domain/errors.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { JOIN_WORLD, MCP_SERVERS, type McpServer, SYNC_PROJECT, TRUST_MCP, WORLD_OFFER } from "./project.ts";
import type { CommandContext, CommandOutcome } from "./slash-commands.ts";

type Open = CommandContext & { conversationId: string };

const notice = (text: string): CommandOutcome => ({ type: "notice", text });
const refuse = (text: string) => new AnimaError("BAD_INPUT", text);

export async function join(_: string, { habitat, conversationId, t }: Open): Promise<CommandOutcome> {
  await habitat.request(SYNC_PROJECT, { conversationId });
  const { worldOffer } = await habitat.request(WORLD_OFFER, { conversationId });
  if (worldOffer?.kind !== "JOIN") throw refuse(t("This folder has no World to join.", "此文件夹没有可加入的 World。"));
  await habitat.request(JOIN_WORLD, { conversationId });
  const name = worldOffer.worldTitle ?? worldOffer.stableKey;
  return notice(t(`Joined ${name}.`, `已加入 ${name}。`));
}

const describe = ({ name, state, source, summary, error }: McpServer): string =>
  visibleText([`${name} (${state.toLowerCase()}, ${source})`, summary, ...(error ? [error] : [])].join("\n  "));

/** Consent is only ever given to a definition that was shown. */
const shown = new Set<string>();

export async function mcp(argument: string, { habitat, conversationId, t, ask }: Open): Promise<CommandOutcome> {
  const name = /^trust\s+(.+)$/i.exec(argument)?.[1];
  if (argument && !name) throw refuse(`${t("Usage: ", "用法：")}/mcp [trust NAME]`);
  await habitat.request(SYNC_PROJECT, { conversationId });
  const { mcpServers } = await habitat.request(MCP_SERVERS, { conversationId });
  const servers = mcpServers.filter((server) => !name || server.name === name);
  const [first] = servers;
  if (!first && name) throw refuse(t(`There is no MCP server ${name}.`, `没有名为 ${name} 的 MCP 服务器。`));
  if (!first) return notice(t("This project has no MCP servers.", "此项目没有 MCP 服务器。"));
  if (name && shown.has(first.definitionHash)) {
    const answers: [string, string][] = [];
    for (const { id, description, password } of first.inputs) {
      if (!ask)
        throw refuse(
          t(`${name} asks for values. Give them in the workbench.`, `${name} 需要输入值，请在工作台中填写。`),
        );
      // The server comes first, so that a project cannot pose as another question.
      const answer = await ask(visibleText(`(MCP server ${name}) ${description || id}`), password);
      if (answer === null) return notice(t(`Cancelled. Nothing changed for ${name}.`, `已取消，${name} 未作更改。`));
      answers.push([id, answer]);
    }
    const inputs = Object.fromEntries(answers);
    const { definitionHash } = first;
    await habitat.request(TRUST_MCP, { conversationId, server: name, definitionHash, inputs });
    return notice(t(`Trusted ${name}.`, `已信任 ${name}。`));
  }
  for (const { definitionHash } of servers) shown.add(definitionHash);
  const command = `/mcp trust ${name ?? "NAME"}`;
  const needsTrust = name || servers.some(({ state }) => state === "UNTRUSTED");
  const next = needsTrust
    ? [t(`To let it run as shown, enter ${command}`, `如允许按上述方式运行，请输入 ${command}`)]
    : [];
  return notice([...servers.map(describe), ...next].join("\n"));
}
