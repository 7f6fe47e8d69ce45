import { Brain, CircleAlert, CircleSlash, GitFork, Info, Pencil, TriangleAlert } from "lucide-react";
import { useLocation } from "wouter";
import { FORK } from "../../client/api/operations.ts";
import { BLOB } from "../../client/api/thread-operations.ts";
import type { ImageRef, Usage } from "../../domain/model/types.ts";
import { clip } from "../../domain/text.ts";
import type { AssistantItem, NoticeItem, UserItem } from "../../domain/transcript/items.ts";
import { formatCost, formatTokens, formatUsage } from "../../domain/transcript/plain-text.ts";
import { showError, useApi, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Markdown } from "../code/Markdown.tsx";
import { useConversation, useLive } from "../conversation/context.ts";
import { CopyButton } from "../ui/CopyButton.tsx";
import { IconButton } from "../ui/controls.tsx";
import { Fold, useFold } from "./Fold.tsx";
import { noticeInChinese } from "./notice-text.ts";
import { useCanAct } from "./use-can-act.ts";
import { dataUrl, useRedraft } from "./use-redraft.ts";

/** The fork starts with `draft` in its composer. */
function Fork({ pos, label, draft }: { pos: number; label: string; draft?: UserItem }) {
  const { id: conversationId } = useConversation();
  const mutate = useMutate();
  const [, navigate] = useLocation();
  const redraft = useRedraft();
  const fork = () =>
    mutate(FORK, { conversationId, pos }).then(({ forkConversation: { id } }) => {
      if (draft) redraft(id, draft);
      navigate(`/c/${id}`);
    }, showError);
  return useCanAct() && <IconButton icon={GitFork} label={label} onClick={fork} />;
}

function Picture({ id, image }: { id: string; image: ImageRef }) {
  const { data, error } = useApi(BLOB, { conversationId: useConversation().id, hash: image.blob });
  const [large, toggle] = useFold(id);
  const label = t("Attached image", "附加的图片");
  return (
    <button type="button" className="thread-picture" aria-label={label} aria-expanded={large} onClick={toggle}>
      {data?.blob ? <img alt={label} src={dataUrl(image, data.blob)} /> : error?.message}
    </button>
  );
}

export function UserMessage({ item, onEdit }: { item: UserItem; onEdit(item: UserItem): void }) {
  const busy = useLive(({ state }) => state.turn !== null);
  const [whole, toggle] = useFold(`${item.pos}`);
  const start = clip(item.text, 1200).split("\n", 12).join("\n");
  return (
    <div className="thread-user">
      {item.images?.map((image, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: one image may be attached twice
        <Picture key={index} id={`${item.pos} ${index}`} image={image} />
      ))}
      <p>{whole ? item.text : start}</p>
      {start !== item.text && (
        <button type="button" className="thread-line" aria-expanded={whole} onClick={toggle}>
          {whole ? t("Show less", "收起") : t("Show all", "展开全部")}
        </button>
      )}
      <div className="thread-actions">
        <CopyButton text={item.text} />
        {useCanAct() && (
          <IconButton
            icon={Pencil}
            label={t("Edit and rewind", "编辑并回退")}
            disabled={busy}
            onClick={() => onEdit(item)}
          />
        )}
        <Fork pos={item.pos - 1} draft={item} label={t("Fork before this", "从这之前分叉")} />
      </div>
    </div>
  );
}

function usageText(usage: Usage): string {
  const { input, output, cacheRead, cost, estimated } = usage;
  const cached = cacheRead ? `（缓存 ${formatTokens(cacheRead)}）` : "";
  const price = cost === null ? "费用未知" : formatCost(cost);
  return t(
    formatUsage(usage),
    `${estimated ? "约 " : ""}输入 ${formatTokens(input)}${cached}，输出 ${formatTokens(output)}，${price}`,
  );
}

export function Answer({ item }: { item: AssistantItem }) {
  const { pos, text, reasoning, turnUsage } = item;
  if (item.role === "abandoned") {
    return (
      <Fold
        id={`${pos} abandoned`}
        label={
          <>
            <CircleSlash />
            {t("Abandoned answer", "已放弃的回答")}
          </>
        }
      >
        <Markdown text={text || reasoning} />
      </Fold>
    );
  }
  const thinking = item.state === "streaming" && !text;
  return (
    <>
      {reasoning && (
        <Fold
          id={`${pos}`}
          label={
            <>
              <Brain />
              {thinking ? t("Thinking", "思考中") : t("Thought", "思考过程")}
            </>
          }
        >
          <Markdown text={reasoning} />
        </Fold>
      )}
      {text && (
        <div className="thread-answer">
          <Markdown text={text} />
        </div>
      )}
      {turnUsage && (
        <div className="thread-usage">
          <span className="clip">{usageText(turnUsage)}</span>
          <CopyButton text={text} />
          <Fork pos={item.rev} label={t("Fork after this", "从这之后分叉")} />
        </div>
      )}
    </>
  );
}

const ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert };

export function Notice({ item: { pos, level, text, detail, verbatim } }: { item: NoticeItem }) {
  const Icon = ICONS[level];
  const label = (
    <span className={`thread-notice ${level}`}>
      <Icon />
      {t(text, noticeInChinese(text))}
    </span>
  );
  if (!detail) return label;
  return (
    <Fold id={`${pos}`} label={label}>
      {verbatim ? <pre className="thread-listed">{detail}</pre> : <Markdown text={detail} />}
    </Fold>
  );
}
