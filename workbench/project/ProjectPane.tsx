import "./project.css";
import { Library, RefreshCw } from "lucide-react";
import { SYNC_PROJECT } from "../../client/api/project.ts";
import { isBuiltIn } from "../../client/api/slash-commands.ts";
import type { ProjectContext, Rule } from "../../domain/project/context.ts";
import { useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { Batched } from "../context/Folding.tsx";
import { useConversation } from "../conversation/context.ts";
import { Empty, Failed, IconButton, Loading, Problem } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import { McpServers } from "./McpServers.tsx";
import { useProject } from "./project.tsx";
import { Source } from "./Source.tsx";
import { IDENTITY_FILE, World } from "./World.tsx";

interface Entry {
  name: string;
  path: string;
  description?: string;
  tag?: string;
}

function whenApplied({ always, content, globs }: Rule): string {
  if (!always) return globs.join(", ") || t("On request", "按需加载");
  return content === undefined ? t("Over the budget", "超出预算") : t("Always on", "始终生效");
}

function Assets({ title, entries }: { title: string; entries: Entry[] }) {
  if (entries.length === 0) return null;
  return (
    <>
      <h2>{`${title} · ${entries.length}`}</h2>
      <Batched all={entries} wanted={0}>
        {({ name, path, description, tag }) => (
          <div key={`${path} ${name}`} className="project-asset">
            <div className="row">
              <span className="project-wrap">{name}</span>
              <span className="faint">{tag}</span>
            </div>
            {description && <p title={description}>{description}</p>}
            <Source path={path} />
          </div>
        )}
      </Batched>
    </>
  );
}

function Found({ context }: { context: ProjectContext }) {
  const { readOnly } = useLists();
  const { servers, serversError } = useProject();
  const { rules, skills, commands, agents, mcpServers, identity } = context;
  const problems = context.problems.filter(({ path }) => !(identity.problem && path === IDENTITY_FILE));
  if ([rules, skills, commands, agents, mcpServers, problems].every(({ length }) => length === 0)) {
    return (
      <Empty icon={Library} title={t("No rules, skills or servers", "没有规则、技能或服务器")}>
        {!readOnly && t("Send /init to have an AGENTS.md written.", "发送 /init 可生成 AGENTS.md。")}
      </Empty>
    );
  }
  const mcp = t("MCP servers", "MCP 服务器");
  return (
    <>
      {problems.length > 0 && <h2>{`${t("Problems", "问题")} · ${problems.length}`}</h2>}
      <Batched all={problems} wanted={0}>
        {({ path, message }) => (
          <div key={`${path} ${message}`} className="project-asset">
            <Source path={path} />
            <div className="project-doubt project-wrap">{message}</div>
          </div>
        )}
      </Batched>
      {servers ? (
        <>
          <h2>{`${mcp} · ${servers.length}`}</h2>
          <McpServers servers={servers} />
        </>
      ) : (
        <Assets
          title={mcp}
          entries={mcpServers.map((server) => ({ ...server, tag: server.transport, description: server.problem }))}
        />
      )}
      <Problem error={serversError} />
      <Assets title={t("Rules", "规则")} entries={rules.map((rule) => ({ ...rule, tag: whenApplied(rule) }))} />
      <Assets title={t("Skills", "技能")} entries={skills} />
      <Assets
        title={t("Commands", "命令")}
        entries={commands.map((command) => ({
          ...command,
          name: `/${command.name}`,
          tag: isBuiltIn(command.name) ? t("Hidden by a built-in", "被内置命令覆盖") : command.argumentHint,
        }))}
      />
      <Assets title={t("Agents", "Agent")} entries={agents} />
    </>
  );
}

export function ProjectPane() {
  const { id: conversationId } = useConversation();
  const mutate = useMutate();
  const { context, error, reachable, refresh } = useProject();
  const sync = useAction(() => mutate(SYNC_PROJECT, { conversationId }).then(refresh));
  if (context === undefined) return error ? <Failed error={error} retry={refresh} /> : <Loading />;
  return (
    <>
      <div className="context-head">
        <span className="grow clip faint">{t("What the agent knows of this project", "Agent 对此项目的了解")}</span>
        {reachable && (
          <IconButton
            icon={RefreshCw}
            label={t("Read the project again", "重新读取项目")}
            disabled={sync.busy}
            onClick={() => sync.run()}
          />
        )}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <div className="context-scroll context-list" tabIndex={0}>
        <Problem error={sync.error} />
        <World />
        {context ? (
          <Found context={context} />
        ) : (
          <Empty icon={Library} title={t("The project has not been read yet", "尚未读取项目")} />
        )}
      </div>
    </>
  );
}
