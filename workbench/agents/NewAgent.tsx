import { Folder, FolderSearch, MessageSquare, X } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { Link } from "wouter";
import { type ConversationInput, FORGET_WORKSPACE } from "../../client/api/operations.ts";
import { baseName } from "../../client/api/workspaces.ts";
import { showError, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { IconButton, Problem } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { useAction } from "../ui/use-action.ts";
import { FolderBrowser } from "./FolderBrowser.tsx";
import { knownPlaces } from "./places.ts";
import { useCreate } from "./use-create.ts";

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const options = [...(event.currentTarget.closest(".place-list")?.querySelectorAll<HTMLElement>(".option") ?? [])];
  options.at((options.indexOf(event.currentTarget) + step) % options.length)?.focus();
}

export function NewAgent({ onClose }: { onClose(): void }) {
  const { outposts = [] } = useLists();
  const mutate = useMutate();
  const create = useCreate();
  const { run, busy, error } = useAction((input: ConversationInput) => create(input).then(onClose));
  const online = outposts.filter((outpost) => outpost.online);
  const [chosen, choose] = useState(knownPlaces(online)[0]?.outpostInstanceId);
  const [browsing, setBrowsing] = useState(false);
  const outpost = online.find(({ instanceId }) => instanceId === chosen) ?? online[0];
  const option = {
    type: "button",
    className: "option",
    disabled: busy,
    "data-autofocus": true,
    onKeyDown: moveFocus,
  } as const;
  return (
    <Dialog title={t("New Agent", "新建 Agent")} onClose={onClose}>
      {outpost ? (
        <label className="field">
          {t("Outpost", "前哨")}
          <select className="input" value={outpost.instanceId} onChange={({ target }) => choose(target.value)}>
            {outposts.map(({ instanceId, hostname, os, online }) => (
              <option key={instanceId} value={instanceId} disabled={!online}>
                {`${hostname} · ${online ? os : t("offline", "离线")} · ${instanceId.slice(0, 4)}`}
              </option>
            ))}
          </select>
        </label>
      ) : (
        <p className="faint">
          {t("No outpost is attached, so there is no folder to work in. ", "没有已连接的前哨，因此没有可用的文件夹。")}
          <Link href="/settings/outposts" onClick={onClose}>
            {t("Attach a machine", "连接一台机器")}
          </Link>
        </p>
      )}
      {outpost && browsing ? (
        <FolderBrowser
          key={outpost.instanceId}
          outpostInstanceId={outpost.instanceId}
          busy={busy}
          onChoose={(workspaceRoot) => run({ outpostInstanceId: outpost.instanceId, workspaceRoot })}
        />
      ) : (
        <div className="place-list">
          {knownPlaces(outpost ? [outpost] : []).map(({ key, outpostInstanceId, workspaceRoot }) => (
            <div key={key} className="row">
              <button {...option} onClick={() => run({ outpostInstanceId, workspaceRoot })}>
                <Folder />
                <span className="place-name clip">{baseName(workspaceRoot)}</span>
                <span className="faint clip">{workspaceRoot}</span>
              </button>
              <IconButton
                icon={X}
                label={t("Forget this workspace", "忘记此工作区")}
                onClick={() => mutate(FORGET_WORKSPACE, { outpostInstanceId, workspaceRoot }).catch(showError)}
              />
            </div>
          ))}
          {outpost && (
            <button {...option} onClick={() => setBrowsing(true)}>
              <FolderSearch />
              {t("Choose a new folder…", "选择新文件夹…")}
            </button>
          )}
          <button {...option} onClick={() => run({})}>
            <MessageSquare />
            {t("No workspace", "无工作区")}
          </button>
        </div>
      )}
      <Problem error={error} />
    </Dialog>
  );
}
