import { Archive, ChevronDown, ChevronRight, GitBranch, Plus, Trash2 } from "lucide-react";
import { lazy, memo, Suspense, useState } from "react";
import { Link, useLocation } from "wouter";
import { ARCHIVE, type ConversationSummary, DELETE } from "../../client/api/operations.ts";
import { checkoutOf, type WorkspaceGroup } from "../../client/api/workspaces.ts";
import { showError, useMutate } from "../app/habitat.tsx";
import { t, timeAgo } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { unread } from "../app/notifications.ts";
import { overlay, phoneColumn } from "../app/overlays.ts";
import { remembered, useStore } from "../app/store.ts";
import { IconButton } from "../ui/controls.tsx";
import { Confirm } from "../ui/Dialog.tsx";
import { toast } from "../ui/toasts.tsx";
import { StatusMark } from "./StatusMark.tsx";
import { useCreate } from "./use-create.ts";

const Fate = lazy(async () => ({ default: (await import("../worktrees/Fate.tsx")).Fate }));

const FIRST_ROWS = 10;
const MORE_ROWS = 50;
const folded = remembered<string[]>("folded-groups", []);

export const titleOf = ({ title }: { title: string | null }): string => title ?? t("New agent", "新 Agent");

const Row = memo(({ conversation, hint, age }: { conversation: ConversationSummary; hint?: string; age: string }) => {
  const { id: conversationId, status, workspaceRoot, outpostInstanceId, worktree } = conversation;
  const { outposts, readOnly } = useLists();
  const mutate = useMutate();
  const [path, navigate] = useLocation();
  const [deleting, setDeleting] = useState(false);
  const href = `/c/${conversationId}`;
  const title = titleOf(conversation);
  const outpost = outposts?.find(({ instanceId }) => instanceId === outpostInstanceId);
  // The user may have gone elsewhere by the time the Habitat answers.
  const leave = () => location.pathname === href && navigate("/");
  const setArchived = (archived: boolean) => mutate(ARCHIVE, { conversationId, archived });
  async function archive() {
    await setArchived(true);
    leave();
    toast(t(`Archived “${title}”`, `已归档“${title}”`), "info", {
      label: t("Undo", "撤销"),
      run: () => setArchived(false).catch(showError),
    });
  }
  return (
    <li className="agent-row">
      <Link
        href={href}
        className="option"
        aria-current={path === href && "page"}
        title={[title, workspaceRoot && `${outpost?.hostname ?? "?"}:${workspaceRoot}`, worktree?.branch]
          .filter(Boolean)
          .join("\n")}
        onClick={() => phoneColumn.set("main")}
      >
        <StatusMark
          status={status}
          offline={!!workspaceRoot && !!outposts && !outpost?.online}
          unread={useStore(unread).has(conversationId)}
        />
        <span className="grow clip">{title}</span>
        {worktree && !worktree.removed ? (
          <span className="agent-note agent-branch row">
            <GitBranch />
            <span className="clip">{[hint, worktree.branch.replace(/^anima./, "")].filter(Boolean).join(":")}</span>
          </span>
        ) : (
          <span className="agent-note clip">{hint ?? age}</span>
        )}
      </Link>
      {!readOnly && (
        <span className="agent-actions">
          <IconButton icon={Archive} label={t("Archive", "归档")} onClick={() => archive().catch(showError)} />
          <IconButton icon={Trash2} label={t("Delete", "删除")} onClick={() => setDeleting(true)} />
        </span>
      )}
      {deleting && (
        <Confirm
          title={t(`Delete “${title}”?`, `删除“${title}”？`)}
          action={t("Delete", "删除")}
          danger
          onClose={() => setDeleting(false)}
          onConfirm={() => mutate(DELETE, { conversationId }).then(leave)}
        >
          <p>
            {t(
              "Its messages and history are erased for good. Files in the workspace, and forks, stay as they are.",
              "其消息与历史将被永久抹除。工作区中的文件和分叉不受影响。",
            )}
          </p>
          {worktree && !worktree.removed && workspaceRoot && (
            <Suspense>
              <Fate
                conversationId={conversationId}
                branch={worktree.branch}
                folder={workspaceRoot}
                host={outpost?.hostname}
              />
            </Suspense>
          )}
        </Confirm>
      )}
    </li>
  );
});

export function Group({ group: { name, conversations, hints } }: { group: WorkspaceGroup }) {
  const { outposts, readOnly } = useLists();
  const create = useCreate();
  const [path] = useLocation();
  const [rows, setRows] = useState(FIRST_ROWS);
  const label = name ?? t("No workspace", "无工作区");
  const allFolded = useStore(folded);
  const open = !allFolded.includes(label);
  // What is running or open is never out of sight.
  const shown = conversations.filter(
    ({ id, status }, index) => (open && index < rows) || status !== "IDLE" || path === `/c/${id}`,
  );
  const [latest] = conversations;
  const outpostInstanceId = latest?.outpostInstanceId;
  const workspaceRoot = latest && checkoutOf(latest);
  // After a conversation in a worktree, the next gets one of its own.
  const worktree = latest?.worktree ? true : undefined;
  const here = workspaceRoot && outpostInstanceId ? { outpostInstanceId, workspaceRoot, worktree } : {};
  const mustConnect = outposts?.some(
    ({ instanceId, ssh, online }) => instanceId === outpostInstanceId && ssh && !online,
  );
  return (
    <section className="agent-group" aria-label={label}>
      <header className="row">
        <button
          type="button"
          className="row grow"
          aria-expanded={open}
          onClick={() => folded.set(open ? [...allFolded, label] : allFolded.filter((other) => other !== label))}
        >
          <span className="clip">{label}</span>
          {open ? <ChevronDown /> : <ChevronRight />}
        </button>
        {!readOnly && (
          <IconButton
            icon={Plus}
            label={t(`Add to ${label}`, `添加到 ${label}`)}
            onClick={() => (mustConnect ? overlay.set("new-agent") : create(here).catch(showError))}
          />
        )}
      </header>
      <ul>
        {shown.map((conversation) => (
          <Row
            key={conversation.id}
            conversation={conversation}
            hint={hints.get(conversation.id)}
            age={timeAgo(conversation.activeAt)}
          />
        ))}
      </ul>
      {open && shown.length < conversations.length && (
        <button type="button" className="option agent-more" onClick={() => setRows(rows + MORE_ROWS)}>
          {t(`${conversations.length - shown.length} more`, `还有 ${conversations.length - shown.length} 个`)}
        </button>
      )}
    </section>
  );
}
