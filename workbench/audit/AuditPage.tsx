import "./audit.css";
import { RefreshCw, ScrollText } from "lucide-react";
import { useSearchParams } from "wouter";
import { AUDIT, AUDIT_FILTERS, type AuditFilter } from "../../client/api/inspection.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Page } from "../app/Page.tsx";
import { Button, Empty, Failed, IconButton, Loading } from "../ui/controls.tsx";
import { Filters } from "./Filters.tsx";
import { Row } from "./Row.tsx";

const PAGE = 50;
const HEADINGS = [
  t("Time", "时间"),
  t("Tool", "工具"),
  t("Subject", "对象"),
  t("Outcome", "结果"),
  t("Decision", "授权"),
  t("Where", "位置"),
  t("Conversation", "对话"),
];

export function AuditPage() {
  const [params, setParams] = useSearchParams();
  const filter: AuditFilter = Object.fromEntries(AUDIT_FILTERS.map((name) => [name, params.get(name) || undefined]));
  const before = params.get("before") || undefined;
  const { data, error, refetch } = useApi(AUDIT, { ...filter, before, limit: PAGE });
  const { entries, next } = (!error && data?.audit) || {};
  const filtered = Object.values(filter).some(Boolean);
  const show = (query: AuditFilter & { before?: string }, replace = false) =>
    setParams(new URLSearchParams(Object.entries(query).filter(([, value]) => value)), { replace });
  const title = t("Audit", "审计");
  const bar = (
    <>
      <h1 className="grow clip">{title}</h1>
      {filtered && (
        <Button look="quiet" onClick={() => show({})}>
          {t("Clear filters", "清除筛选")}
        </Button>
      )}
      <IconButton icon={RefreshCw} label={t("Refresh", "刷新")} onClick={refetch} />
    </>
  );
  const turnTo = (cursor?: string) => {
    show({ ...filter, before: cursor });
    document.querySelector(".audit")?.scrollTo(0, 0);
  };
  return (
    <Page title={title} bar={bar}>
      <div className="audit">
        <Filters filter={filter} onChange={(changed) => show(changed, true)} />
        {error ? <Failed error={error} retry={refetch} /> : !entries && <Loading />}
        {entries?.length === 0 && (
          <Empty
            icon={ScrollText}
            title={filtered ? t("Nothing matches", "没有匹配的记录") : t("Nothing has run yet", "还没有记录")}
          >
            {t(
              "Commands, file changes, fetches and refusals are listed here.",
              "命令、文件改动、网页获取和被拒绝的操作会列在这里。",
            )}
          </Empty>
        )}
        {entries && entries.length > 0 && (
          <table aria-label={title}>
            <thead>
              <tr>
                {HEADINGS.map((heading) => (
                  <th key={heading}>{heading}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {entries.map((entry) => (
                <Row key={`${entry.conversation.id} ${entry.pos}`} entry={entry} />
              ))}
            </tbody>
          </table>
        )}
      </div>
      {(before || next) && (
        <div className="audit-pages row">
          <Button disabled={!before} onClick={() => turnTo()}>
            {t("Newest", "最新")}
          </Button>
          <Button disabled={!next} onClick={() => turnTo(next ?? undefined)}>
            {t("Older", "更早")}
          </Button>
        </div>
      )}
    </Page>
  );
}
