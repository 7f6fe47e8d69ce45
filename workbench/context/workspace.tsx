import { Eye, FolderX, Unplug } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { WorkspaceBrowser } from "../../client/api/browse.ts";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { useHabitat } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { useConversation, useLive } from "../conversation/context.ts";
import { Empty, Loading } from "../ui/controls.tsx";
import { useDebounced } from "../ui/use-debounced.ts";

export function NeedsWorkspace({ children }: { children: ReactNode }) {
  if (useLive(({ state }) => state.workspace !== null)) return children;
  return (
    <Empty icon={FolderX} title={t("No workspace", "无工作区")}>
      {t(
        "To work with files and commands, start a new agent in a folder.",
        "要使用文件和命令，请在某个文件夹中新建 Agent。",
      )}
    </Empty>
  );
}

/** `undefined` until that is known. */
export function useOutpostOnline(): boolean | undefined {
  const id = useLive(({ state }) => state.outpostInstanceId);
  return useLists().outposts?.some(({ instanceId, online }) => instanceId === id && online);
}

/** Renders its children while the outpost can be read, and afresh when it returns. */
export function NeedsOutpost({ children }: { children: ReactNode }) {
  const hostname = useLive(({ state }) => state.workspace?.hostname);
  const online = useOutpostOnline();
  if (useLists().readOnly) {
    return (
      <Empty icon={Eye} title={t("A viewer cannot read the workspace", "只读令牌无法读取工作区")}>
        {t("Terminals and Changes show what the agent did.", "“终端”和“变更”中可以看到 Agent 做了什么。")}
      </Empty>
    );
  }
  if (online === undefined) return <Loading />;
  if (online) return children;
  return (
    <Empty icon={Unplug} title={t(`${hostname} is offline`, `${hostname} 已离线`)}>
      {t("Its files will be back here as soon as it reconnects.", "重新连接后，文件会自动显示在这里。")}
    </Empty>
  );
}

/** A turn's end counts too, for what background commands have written meanwhile. */
const mayChangeFiles = ({ type, data }: RecordedEvent): boolean =>
  type === "ToolCallCompleted"
    ? Boolean(data.edits?.length) || data.exitCode !== undefined
    : [
        "LateResultReceived",
        "EditsReverted",
        "EditsRestored",
        "SubagentFinished",
        "TurnEnded",
        "WorktreeRemoved",
      ].includes(type);

/** `version` changes when the files may have, or on `refresh`. */
export function useWorkspace() {
  const habitat = useHabitat();
  const { id, live } = useConversation();
  const [changes, setChanges] = useState(0);
  const refresh = () => setChanges((count) => count + 1);
  useEffect(() => live.subscribe((events) => events.some(mayChangeFiles) && setChanges((count) => count + 1)), [live]);
  const browser = useMemo(() => new WorkspaceBrowser(habitat, id), [habitat, id]);
  return { browser, version: useDebounced(changes, 80), refresh };
}

export type Workspace = ReturnType<typeof useWorkspace>;
