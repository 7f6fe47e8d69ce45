import "./agents.css";
import { Archive, MessagesSquare, PanelLeft, ScrollText, Search, Settings, SquarePen } from "lucide-react";
import { useMemo } from "react";
import { Link, useLocation } from "wouter";
import { groupByWorkspace } from "../../client/api/workspaces.ts";
import { t } from "../app/i18n.ts";
import { useLists, useRecent } from "../app/lists.tsx";
import { MOD, overlay } from "../app/overlays.ts";
import { toggleAgents } from "../app/shortcuts.ts";
import { Empty, IconButton, Loading } from "../ui/controls.tsx";
import { Group } from "./Group.tsx";

export function Sidebar() {
  const { conversations, partial } = useRecent();
  const { outposts, readOnly } = useLists();
  const [path] = useLocation();
  const groups = useMemo(
    () => conversations && groupByWorkspace(conversations, outposts ?? []),
    [conversations, outposts],
  );
  const online = outposts?.filter((outpost) => outpost.online).length ?? 0;
  const pages = [
    { href: "/audit", Icon: ScrollText, label: t("Audit", "审计") },
    { href: "/settings", Icon: Settings, label: t("Settings", "设置") },
  ];
  return (
    <nav className="sidebar" aria-label={t("Agents", "Agent 列表")}>
      <header className="bar">
        <Link href="/" className="brand row grow">
          <img src="/icon.svg" alt="" width={20} height={20} />
          Anima
        </Link>
        <IconButton className="phone-only" icon={PanelLeft} label={t("Close", "关闭")} onClick={toggleAgents} />
      </header>
      <div className="sidebar-actions">
        {!readOnly && (
          <button type="button" className="option" onClick={() => overlay.set("new-agent")}>
            <SquarePen />
            <span className="grow">{t("New Agent", "新建 Agent")}</span>
            <kbd aria-hidden>{MOD}⇧O</kbd>
          </button>
        )}
        <button type="button" className="option" onClick={() => overlay.set("search")}>
          <Search />
          <span className="grow">{t("Search", "搜索")}</span>
          <kbd aria-hidden>{MOD}K</kbd>
        </button>
      </div>
      <div className="sidebar-groups">
        {groups?.map((group) => <Group key={group.name ?? "/none/"} group={group} />) ?? <Loading />}
        {partial && (
          <button type="button" className="option agent-more" onClick={() => overlay.set("search")}>
            {t("Search for older ones", "搜索更早的对话")}
          </button>
        )}
        {groups?.length === 0 && <Empty icon={MessagesSquare} title={t("No conversations yet", "还没有对话")} />}
      </div>
      <footer className="bar">
        <Link href="/settings/outposts" className="row grow outposts-online">
          <span className={`dot ${online ? "online" : ""}`} />
          <span className="clip">
            {t(`${online} outpost${online === 1 ? "" : "s"} online`, `${online} 个前哨在线`)}
          </span>
        </Link>
        <IconButton
          icon={Archive}
          label={t("Archived conversations", "已归档的对话")}
          onClick={() => overlay.set("archived")}
        />
        {pages.map(({ href, Icon, label }) => (
          <Link
            key={href}
            href={href}
            className="icon-button"
            aria-label={label}
            title={label}
            aria-current={path.startsWith(href) && "page"}
          >
            <Icon />
          </Link>
        ))}
      </footer>
    </nav>
  );
}
