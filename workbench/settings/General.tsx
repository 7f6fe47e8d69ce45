import { useState } from "react";
import { HABITAT } from "../../client/api/operations.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { canNotify } from "../app/notifications.ts";
import { MOD } from "../app/overlays.ts";
import { debugPanel, theme } from "../app/preferences.ts";
import { token } from "../app/sign-in.ts";
import { useStore } from "../app/store.ts";
import { Button } from "../ui/controls.tsx";
import { Group, Row, Rows } from "./parts.tsx";

const THEMES = [
  ["dark", t("Dark", "深色")],
  ["light", t("Light", "浅色")],
  ["system", t("System", "跟随系统")],
] as const;

const SHORTCUTS = [
  [`${MOD}K`, t("Search conversations and actions", "搜索对话和操作")],
  [`${MOD}Shift+O`, t("New agent", "新建 Agent")],
  [`${MOD}B`, t("Show or hide the agents", "显示或隐藏 Agent 列表")],
  [`${MOD}.`, t("Show or hide the context", "显示或隐藏上下文")],
  ["Alt+↑", t("Previous conversation", "上一个对话")],
  ["Alt+↓", t("Next conversation", "下一个对话")],
];

function Notifications() {
  const [permission, setPermission] = useState<NotificationPermission | "unavailable">(
    canNotify ? Notification.permission : "unavailable",
  );
  const states = {
    granted: t("On", "已开启"),
    denied: t("Blocked by the browser", "已被浏览器阻止"),
    unavailable: t("Needs HTTPS or localhost", "需要 HTTPS 或 localhost"),
  };
  return (
    <Row
      title={t("Notifications", "通知")}
      detail={t("When a turn ends or needs you while you are elsewhere.", "后台任务结束或需要你处理时通知。")}
    >
      {permission === "default" ? (
        <Button onClick={() => Notification.requestPermission().then(setPermission)}>{t("Turn on", "开启")}</Button>
      ) : (
        <span className="faint">{states[permission]}</span>
      )}
    </Row>
  );
}

export function General() {
  const me = useApi(HABITAT, {}).data?.habitat;
  const [themeLabel, debugLabel] = [t("Theme", "主题"), t("LLM debug panel", "LLM 调试面板")];
  return (
    <>
      <Group title={t("This browser", "此浏览器")}>
        <Rows>
          <Row title={themeLabel}>
            <select
              className="input"
              aria-label={themeLabel}
              value={useStore(theme)}
              onChange={({ target }) => theme.set(THEMES[target.selectedIndex]?.[0] ?? "dark")}
            >
              {THEMES.map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
          </Row>
          <Row
            title={debugLabel}
            detail={t(
              "Each step's exact request, response, timing and cache use.",
              "每一步的完整请求、响应、耗时和缓存使用情况。",
            )}
          >
            <input
              type="checkbox"
              className="settings-switch"
              aria-label={debugLabel}
              checked={useStore(debugPanel)}
              onChange={({ target }) => debugPanel.set(target.checked)}
            />
          </Row>
          <Notifications />
          <Row title={t("Signed in", "已登录")} detail={me && `${me.tokenName} · ${me.role}`}>
            <Button onClick={() => token.set(null)}>{t("Sign out", "退出登录")}</Button>
          </Row>
        </Rows>
      </Group>
      <Group title={t("Keyboard shortcuts", "键盘快捷键")}>
        <Rows>
          {SHORTCUTS.map(([keys, label]) => (
            <Row key={keys} title={label}>
              <kbd>{keys}</kbd>
            </Row>
          ))}
        </Rows>
      </Group>
    </>
  );
}
