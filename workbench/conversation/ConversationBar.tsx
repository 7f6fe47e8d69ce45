import { ArchiveRestore, CornerLeftUp, Folder, GitFork, History, PanelRight, Unplug } from "lucide-react";
import { Link } from "wouter";
import { ARCHIVE } from "../../client/api/operations.ts";
import { baseName } from "../../client/api/workspaces.ts";
import { titleOf } from "../agents/Group.tsx";
import { showError, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { MOD } from "../app/overlays.ts";
import { toggleContext } from "../app/shortcuts.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { Branch } from "../worktrees/Branch.tsx";
import { useConversation, useLive } from "./context.ts";

function Place() {
  const workspace = useLive(({ state }) => state.workspace);
  const instanceId = useLive(({ state }) => state.outpostInstanceId);
  const { outposts } = useLists();
  if (!workspace) return null;
  const offline = outposts && !outposts.some((outpost) => outpost.instanceId === instanceId && outpost.online);
  return (
    <span className={`place row ${offline ? "away" : ""}`} title={`${workspace.hostname}:${workspace.root}`}>
      {offline ? <Unplug /> : <Folder />}
      <span className="clip">{`${baseName(workspace.root)} · ${workspace.hostname}${offline ? t(" is offline", " 已离线") : ""}`}</span>
    </span>
  );
}

export function ConversationBar({
  travelling,
  onTravel,
}: {
  travelling: boolean;
  onTravel(travelling: boolean): void;
}) {
  const { id: conversationId } = useConversation();
  const { readOnly } = useLists();
  const mutate = useMutate();
  const archived = useLive(({ state }) => state.archived);
  const origin = useLive(({ state }) => state.forkedFrom?.id);
  const parent = useLive(({ state }) => state.parent?.id);
  const back = t("Back to the parent conversation", "返回上级对话");
  const original = t("Open the original", "打开原对话");
  return (
    <>
      {parent && (
        <Link href={`/c/${parent}`} className="icon-button" aria-label={back} title={back}>
          <CornerLeftUp />
        </Link>
      )}
      <h1 className="clip">{useLive(({ state }) => titleOf(state))}</h1>
      <Place />
      <Branch />
      <span className="grow" />
      {archived && !readOnly && (
        <Button
          look="quiet"
          icon={ArchiveRestore}
          onClick={() => mutate(ARCHIVE, { conversationId, archived: false }).catch(showError)}
        >
          {t("Unarchive", "取消归档")}
        </Button>
      )}
      {origin && (
        <Link href={`/c/${origin}`} className="icon-button" aria-label={original} title={original}>
          <GitFork />
        </Link>
      )}
      <IconButton
        icon={History}
        label={t("Timeline", "时间线")}
        aria-pressed={travelling}
        onClick={() => onTravel(!travelling)}
      />
      <IconButton icon={PanelRight} label={`${t("Context", "上下文")} (${MOD}.)`} onClick={toggleContext} />
    </>
  );
}
