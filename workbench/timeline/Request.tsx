import { ShieldAlert, ShieldCheck } from "lucide-react";
import { memo, useMemo, useState } from "react";
import { MODEL_REQUEST } from "../../client/api/inspection.ts";
import { clip } from "../../domain/text.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useConversation } from "../conversation/context.ts";
import { CopyButton } from "../ui/CopyButton.tsx";
import { Button, Failed, Loading } from "../ui/controls.tsx";
import { Fold } from "./Fold.tsx";
import { LongText } from "./LongText.tsx";
import { outlineOf, pretty, readable } from "./request-outline.ts";

const PAGE = 50;

function Messages({ messages }: Pick<ReturnType<typeof outlineOf>, "messages">) {
  const [count, setCount] = useState(PAGE);
  return (
    <>
      {messages.length > count && (
        <Button look="quiet" onClick={() => setCount(count + PAGE)}>
          {t("Show earlier messages", "显示更早的消息")}
        </Button>
      )}
      {messages.slice(-count).map(({ index, role, value }) => {
        const text = readable(value);
        return (
          <Fold key={index} title={role} note={clip(text, 120)}>
            {() => <LongText text={text} />}
          </Fold>
        );
      })}
    </>
  );
}

function Body({ body, exact }: { body: Record<string, unknown>; exact: boolean }) {
  const { system, tools, messages, settings } = useMemo(() => outlineOf(body), [body]);
  const raw = useMemo(() => JSON.stringify(body), [body]);
  return (
    <>
      <div className={`debug-exact row ${exact ? "" : "differs"}`}>
        {exact ? <ShieldCheck /> : <ShieldAlert />}
        <span className="grow">
          {exact
            ? t("Exactly as it was sent", "与发送时完全一致")
            : t("Rebuilt from the log; it differs from what was sent", "由日志重建，与实际发送的内容不同")}
        </span>
        <CopyButton text={raw} />
      </div>
      <Fold title={t("System prompt", "系统提示词")} note={clip(system, 120)}>
        {() => <LongText text={system} />}
      </Fold>
      <Fold title={t("Tools", "工具")} note={String(tools.length)}>
        {() =>
          tools.map(({ name, text }) => (
            <Fold key={name} title={name} note={clip(text, 120)}>
              {() => <LongText text={text} />}
            </Fold>
          ))
        }
      </Fold>
      <Fold title={t("Messages", "消息")} note={String(messages.length)} startOpen>
        {() => <Messages messages={messages} />}
      </Fold>
      <Fold title={t("Parameters", "参数")}>{() => <LongText text={pretty(settings)} />}</Fold>
      <Fold title={t("Raw JSON", "原始 JSON")}>{() => <LongText text={pretty(body)} />}</Fold>
    </>
  );
}

export const Request = memo(({ pos }: { pos: number }) => {
  const { data, error, refetch } = useApi(MODEL_REQUEST, { conversationId: useConversation().id, pos });
  if (error) return <Failed error={error} retry={refetch} />;
  return data ? <Body body={data.modelRequest} exact={data.modelRequestIsExact} /> : <Loading />;
});
