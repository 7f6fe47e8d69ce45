import {
  Archive,
  type LucideIcon,
  MessageSquare,
  PanelLeft,
  PanelRight,
  ScrollText,
  Search,
  Settings,
  SquarePen,
  SunMoon,
} from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { SEARCH } from "../../client/api/operations.ts";
import { baseName } from "../../client/api/workspaces.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { MOD, overlay } from "../app/overlays.ts";
import { theme } from "../app/preferences.ts";
import { toggleAgents, toggleContext } from "../app/shortcuts.ts";
import { Problem } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { useChoice } from "../ui/use-choice.ts";
import { useDebounced } from "../ui/use-debounced.ts";
import { titleOf } from "./Group.tsx";

interface Choice {
  key: string;
  Icon: LucideIcon;
  label: string;
  detail?: string | null;
  note?: string | null;
  run(): void;
}

function useActions(): Choice[] {
  const [, navigate] = useLocation();
  const { readOnly } = useLists();
  const action = (Icon: LucideIcon, label: string, run: () => void, note?: string) => ({
    key: label,
    Icon,
    label,
    run,
    note,
  });
  return [
    ...(readOnly ? [] : [action(SquarePen, t("New Agent", "新建 Agent"), () => overlay.set("new-agent"), `${MOD}⇧O`)]),
    action(Archive, t("Archived conversations", "已归档的对话"), () => overlay.set("archived")),
    action(ScrollText, t("Audit", "审计"), () => navigate("/audit")),
    action(Settings, t("Settings", "设置"), () => navigate("/settings")),
    action(SunMoon, t("Switch between dark and light", "切换深色与浅色"), () =>
      theme.set(theme.get() === "light" ? "dark" : "light"),
    ),
    action(PanelLeft, t("Show or hide Agents", "显示或隐藏 Agent 列表"), toggleAgents, `${MOD}B`),
    action(PanelRight, t("Show or hide Context", "显示或隐藏上下文"), toggleContext, `${MOD}.`),
  ];
}

export function Palette({ archived, onClose }: { archived: boolean; onClose(): void }) {
  const [text, setText] = useState("");
  const [, navigate] = useLocation();
  const search = text.trim();
  const asked = useDebounced(search, 60);
  const { data, error, fetching } = useApi(SEARCH, { search: asked || null, archived });
  const actions = useActions().filter(({ label }) => !archived && label.toLowerCase().includes(search.toLowerCase()));
  const found = (data?.conversations ?? []).slice(0, search || archived ? undefined : 6).map(
    (conversation): Choice => ({
      key: conversation.id,
      Icon: MessageSquare,
      label: titleOf(conversation),
      detail: conversation.snippet === conversation.title ? null : conversation.snippet,
      note: conversation.workspaceRoot && baseName(conversation.workspaceRoot),
      run: () => navigate(`/c/${conversation.id}`),
    }),
  );
  const choices = search ? [...actions, ...found] : [...found, ...actions];
  const list = useChoice(choices, ({ run }) => {
    onClose();
    run();
  });
  const label = archived
    ? t("Search archived conversations", "搜索已归档的对话")
    : t("Search conversations and actions", "搜索对话和操作");
  return (
    <Dialog bare title={label} onClose={onClose}>
      <div className="palette-field row">
        {archived ? <Archive /> : <Search />}
        <input
          className="grow"
          data-autofocus
          role="combobox"
          aria-expanded={choices.length > 0}
          aria-label={label}
          placeholder={label}
          maxLength={200}
          value={text}
          onChange={({ target }) => {
            setText(target.value);
            list.reset();
          }}
          onKeyDown={list.onKeyDown}
          {...list.fieldProps}
        />
      </div>
      <Problem error={error} />
      {choices.length > 0 && (
        // biome-ignore lint/a11y/useAriaPropsSupportedByRole: listProps gives it the listbox role
        <div className="palette-list" aria-label={label} {...list.listProps}>
          {choices.map((choice, index) => (
            <div key={choice.key} {...list.optionProps(choice, index)}>
              <choice.Icon />
              <span className="clip palette-label">{choice.label}</span>
              <span className="grow clip palette-detail">{choice.detail}</span>
              <span className="palette-detail">{choice.note}</span>
            </div>
          ))}
        </div>
      )}
      {choices.length === 0 && !fetching && asked === search && (
        <p className="empty">{t("Nothing found", "没有找到")}</p>
      )}
    </Dialog>
  );
}
