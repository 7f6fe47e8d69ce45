import "./project.css";
import { useState } from "react";
import { BUILT_INS, PREFERENCES, SET_PREFERENCES } from "../../client/api/project.ts";
import { useApi, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { Group, Row, Rows } from "../settings/parts.tsx";
import { Button, Failed, Loading, Problem } from "../ui/controls.tsx";
import { toast } from "../ui/toasts.tsx";
import { useAction } from "../ui/use-action.ts";
import { useUnsaved } from "./use-unsaved.ts";

function Preferences({ loaded }: { loaded: string }) {
  const { readOnly } = useLists();
  const mutate = useMutate();
  const [saved, setSaved] = useState(loaded);
  const [unsaved, setUnsaved] = useUnsaved<string>("preferences");
  const text = unsaved ?? saved;
  const { run, busy, error } = useAction(async () => {
    await mutate(SET_PREFERENCES, { text });
    setSaved(text);
    setUnsaved(null);
    toast(t("Preferences saved", "偏好已保存"));
  });
  const title = t("Your preferences", "你的偏好");
  return (
    <Group
      title={title}
      detail={t(
        "Kept in your private World and given to every conversation. What concerns one project belongs in its notes.",
        "保存在你的私有 World 中，并提供给每个对话。与某个项目有关的内容请写入该项目的笔记。",
      )}
    >
      <textarea
        className="input project-text"
        rows={8}
        aria-label={title}
        placeholder={t("Answer briefly. Prefer small commits.", "回答简洁。提交尽量小。")}
        readOnly={readOnly || busy}
        value={text}
        onChange={({ target }) => setUnsaved(target.value)}
      />
      <Problem error={error} />
      {!readOnly && (
        <div className="dialog-actions">
          {text !== saved && <Button onClick={() => setUnsaved(null)}>{t("Discard", "放弃")}</Button>}
          <Button look="primary" disabled={busy || text === saved} onClick={() => run()}>
            {t("Save", "保存")}
          </Button>
        </div>
      )}
    </Group>
  );
}

function Commons() {
  const { data, error } = useApi(BUILT_INS, {});
  return (
    <Group title="Commons" detail={t("The built-in skills and subagents.", "内置的技能和子 Agent。")}>
      <Problem error={error} />
      <Rows>
        {data?.builtIns.skills.map(({ name, description }) => (
          <Row key={name} title={<code>/{name}</code>} detail={description}>
            <span className="faint">{t("Skill", "技能")}</span>
          </Row>
        ))}
        {data?.builtIns.agents.map(({ name, description }) => (
          <Row key={name} title={<code>{name}</code>} detail={description}>
            <span className="faint">{t("Subagent", "子 Agent")}</span>
          </Row>
        ))}
      </Rows>
    </Group>
  );
}

/** A section of the settings. */
export function Knowledge() {
  const { data, error, refetch } = useApi(PREFERENCES, {});
  if (!data) return error ? <Failed error={error} retry={refetch} /> : <Loading />;
  return (
    <>
      <Preferences key={data.preferences} loaded={data.preferences} />
      <Commons />
    </>
  );
}
