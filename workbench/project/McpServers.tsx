import { useState } from "react";
import { DISTRUST_MCP, type McpServer, TRUST_MCP } from "../../client/api/project.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { showError, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Folding } from "../context/Folding.tsx";
import { useConversation, useLive } from "../conversation/context.ts";
import { Field } from "../settings/parts.tsx";
import { Button } from "../ui/controls.tsx";
import { Confirm } from "../ui/Dialog.tsx";
import { needsAttention, useProject } from "./project.tsx";
import { Source } from "./Source.tsx";

const STATES: Record<McpServer["state"], { label: string; tone: string }> = {
  UNTRUSTED: { label: t("Not trusted", "未信任"), tone: "warn" },
  STARTING: { label: t("Starting", "启动中"), tone: "" },
  READY: { label: t("Ready", "就绪"), tone: "good" },
  FAILED: { label: t("Failed", "失败"), tone: "bad" },
  BLOCKED: { label: t("Blocked", "已阻止"), tone: "bad" },
};

/** Line breaks and tabs are shown too, since they could push the end of a command out of sight. */
const exactly = (text: string): string => visibleText(text).replaceAll("\n", "<U+000A>").replaceAll("\t", "<U+0009>");

function Consent({ server, onClose }: { server: McpServer; onClose(): void }) {
  const { id: conversationId } = useConversation();
  const host = useLive(({ state }) => state.workspace?.hostname);
  const mutate = useMutate();
  const { refresh } = useProject();
  const [inputs, setInputs] = useState<Record<string, string>>({});
  const { name, definitionHash } = server;
  return (
    <Confirm
      title={t(`Trust the MCP server “${exactly(name)}”?`, `信任 MCP 服务器“${exactly(name)}”？`)}
      action={t("Trust and start", "信任并启动")}
      onConfirm={() => mutate(TRUST_MCP, { conversationId, server: name, definitionHash, inputs }).finally(refresh)}
      onClose={onClose}
    >
      <p>
        {server.transport === "stdio"
          ? t(`This command will run on ${host}, with your rights:`, `此命令将以你的权限在 ${host} 上运行：`)
          : t(`${host} will connect to this address:`, `${host} 将连接到此地址：`)}
      </p>
      <pre className="project-command">{exactly(server.summary)}</pre>
      <p className="faint project-wrap">
        {t(
          `It comes from ${exactly(server.source)}. You are asked again when its definition changes.`,
          `来自 ${exactly(server.source)}。其定义变化时会再次询问。`,
        )}
      </p>
      {server.inputs.map(({ id, description, password }) => (
        <Field
          key={id}
          label={visibleText(description || id)}
          type={password ? "password" : "text"}
          onText={(text) => setInputs({ ...inputs, [id]: text })}
        />
      ))}
    </Confirm>
  );
}

export function McpServers({ servers }: { servers: McpServer[] }) {
  const { id: conversationId } = useConversation();
  const mutate = useMutate();
  const { refresh } = useProject();
  // A copy, so that consent goes to what was read even if the file changes while the dialog is open.
  const [reviewed, setReviewed] = useState<McpServer>();
  return (
    <>
      {servers.map((server) => {
        const { name, state, tools } = server;
        return (
          <Folding
            key={name}
            suggested={needsAttention(server)}
            summary={
              <>
                <span className="clip grow">{name}</span>
                {tools.length > 0 && (
                  <span className="context-tag">{t(`Tools: ${tools.length}`, `${tools.length} 个工具`)}</span>
                )}
                <span className={`context-tag ${STATES[state].tone}`}>{STATES[state].label}</span>
              </>
            }
          >
            <div className="project-detail">
              <code className="project-wrap">{exactly(server.summary)}</code>
              <Source path={server.source} />
              {server.error && <p className="problem">{visibleText(server.error)}</p>}
              {tools.length > 0 && <p className="mono faint project-wrap">{tools.join(", ")}</p>}
              <div className="row">
                {needsAttention(server) && (
                  <Button onClick={() => setReviewed(server)}>
                    {state === "FAILED" ? t("Try again", "重试") : t("Review", "审查")}
                  </Button>
                )}
                {state !== "UNTRUSTED" && (
                  <Button
                    onClick={() => mutate(DISTRUST_MCP, { conversationId, server: name }).then(refresh, showError)}
                  >
                    {t("Stop trusting", "取消信任")}
                  </Button>
                )}
              </div>
            </div>
          </Folding>
        );
      })}
      {reviewed && <Consent server={reviewed} onClose={() => setReviewed(undefined)} />}
    </>
  );
}
