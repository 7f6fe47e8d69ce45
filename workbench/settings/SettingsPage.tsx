import { BookUser, Cpu, KeyRound, Server, ShieldCheck, SlidersHorizontal } from "lucide-react";
import { Link, Redirect, useParams } from "wouter";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { Page } from "../app/Page.tsx";
import { Knowledge } from "../project/Knowledge.tsx";
import { Loading } from "../ui/controls.tsx";
import { General } from "./General.tsx";
import { Grants } from "./Grants.tsx";
import { Models } from "./Models.tsx";
import { Outposts } from "./Outposts.tsx";
import { Tokens } from "./Tokens.tsx";

const SECTIONS = [
  { id: "general", label: t("General", "通用"), Icon: SlidersHorizontal, Content: General },
  { id: "models", label: t("Models", "模型"), Icon: Cpu, Content: Models, operatorOnly: true },
  { id: "knowledge", label: t("Knowledge", "知识"), Icon: BookUser, Content: Knowledge },
  { id: "grants", label: t("Grants", "授权"), Icon: ShieldCheck, Content: Grants },
  { id: "outposts", label: t("Outposts", "前哨"), Icon: Server, Content: Outposts },
  { id: "tokens", label: t("Tokens", "令牌"), Icon: KeyRound, Content: Tokens, operatorOnly: true },
];

export function SettingsPage() {
  const { section = "general" } = useParams<{ section?: string }>();
  const { readOnly, roleKnown } = useLists();
  const title = t("Settings", "设置");
  if (!roleKnown)
    return (
      <Page title={title}>
        <Loading />
      </Page>
    );
  const sections = SECTIONS.filter(({ operatorOnly }) => !(operatorOnly && readOnly));
  const shown = sections.find(({ id }) => id === section);
  if (!shown) return <Redirect to="/settings" replace />;
  return (
    <Page title={title}>
      <div className="settings-scroll">
        <div className="settings">
          <nav className="settings-tabs" aria-label={title}>
            {sections.map(({ id, label, Icon }) => (
              <Link
                key={id}
                href={`/settings/${id}`}
                className="option"
                aria-current={id === section ? "page" : undefined}
              >
                <Icon />
                {label}
              </Link>
            ))}
          </nav>
          <shown.Content />
        </div>
      </div>
    </Page>
  );
}
