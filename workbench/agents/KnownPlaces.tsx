import { Folder, FolderSearch, type LucideIcon, X } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { type ConversationInput, FORGET_WORKSPACE, type OutpostSummary } from "../../client/api/operations.ts";
import { baseName } from "../../client/api/workspaces.ts";
import { showError, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { IconButton, Problem, Spinner } from "../ui/controls.tsx";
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

export interface OtherChoice {
  key: string;
  Icon: LucideIcon;
  label: string;
  note?: string;
  choose(start: (input: ConversationInput) => void): void;
}

interface Props {
  outpost: OutpostSummary | undefined;
  startBrowsing?: boolean;
  others?: OtherChoice[];
  onClose(): void;
}

/** An outpost's workspaces and its folder browser. Choosing a folder starts a conversation there. */
export function KnownPlaces({ outpost, startBrowsing = false, others = [], onClose }: Props) {
  const mutate = useMutate();
  const create = useCreate();
  const { run, busy, error } = useAction((input: ConversationInput) => create(input).then(onClose));
  const [browsing, setBrowsing] = useState(startBrowsing);
  const [worktree, setWorktree] = useState(false);
  const option = {
    type: "button",
    className: "option",
    disabled: busy,
    "data-autofocus": true,
    onKeyDown: moveFocus,
  } as const;
  return (
    <>
      {outpost && (
        <label className="worktree-choice row">
          <input type="checkbox" checked={worktree} onChange={({ target }) => setWorktree(target.checked)} />
          {t("In a new git worktree", "在新的 git 工作树中")}
          <span className="faint clip grow">{t("Its own branch, from the last commit", "基于最新提交的独立分支")}</span>
          {busy && worktree && <Spinner />}
        </label>
      )}
      {outpost && browsing ? (
        <FolderBrowser
          key={outpost.instanceId}
          outpostInstanceId={outpost.instanceId}
          busy={busy}
          onChoose={(workspaceRoot) => run({ outpostInstanceId: outpost.instanceId, workspaceRoot, worktree })}
        />
      ) : (
        <div className="place-list">
          {knownPlaces(outpost ? [outpost] : []).map(({ key, outpostInstanceId, workspaceRoot }) => (
            <div key={key} className="row">
              <button {...option} onClick={() => run({ outpostInstanceId, workspaceRoot, worktree })}>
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
          {others.map(({ key, Icon, label, note, choose }) => (
            <button key={key} {...option} onClick={() => choose(run)}>
              <Icon />
              <span className="clip">{label}</span>
              {note && <span className="faint clip">{note}</span>}
            </button>
          ))}
        </div>
      )}
      <Problem error={error} />
    </>
  );
}
