import { Fragment } from "react";
import type { SlashCommand } from "../../client/api/slash-commands.ts";
import { t } from "../app/i18n.ts";
import { MOD } from "../app/overlays.ts";
import { Dialog } from "../ui/Dialog.tsx";

export const QUEUE_KEY = `${MOD}Enter`;

const KEYS = [
  ["Enter", t("Send, or steer the running turn", "发送，或引导进行中的一轮")],
  [QUEUE_KEY, t("Queue for after the turn", "排队，本轮结束后发送")],
  ["Shift+Enter", t("New line", "换行")],
  ["Esc", t("Stop the turn", "停止本轮")],
  ["@", t('Mention a file; @" lets you type spaces', '引用文件；输入 @" 可包含空格')],
  [`${MOD}K`, t("Search conversations and actions", "搜索对话和操作")],
];

export function Help({ commands, onClose }: { commands: readonly SlashCommand[]; onClose(): void }) {
  const rows = commands.map(({ name, hint = "", description }) => [`/${name} ${hint}`, t(...description)]);
  return (
    <Dialog title={t("Commands and keys", "命令和快捷键")} onClose={onClose}>
      <dl className="composer-help" tabIndex={0}>
        {[...rows, ...KEYS].map(([term, meaning]) => (
          <Fragment key={term}>
            <dt className="mono">{term}</dt>
            <dd>{meaning}</dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}
