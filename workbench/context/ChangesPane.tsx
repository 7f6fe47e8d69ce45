import { FileDiff, FileText, Redo2, Undo2 } from "lucide-react";
import { Fragment, memo, useMemo, useRef, useState } from "react";
import { changesByTurn, type FileChanges } from "../../client/api/changes.ts";
import { REDO_TURN } from "../../client/api/operations.ts";
import { EditLedger } from "../../domain/conversation/edit-ledger.ts";
import { clip } from "../../domain/text.ts";
import type { FileEdit } from "../../domain/tools/result.ts";
import { showError, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { useStore } from "../app/store.ts";
import { Diff, DiffCounts } from "../code/Diff.tsx";
import { type Reveal, useConversation, useLive } from "../conversation/context.ts";
import { GitView } from "../git/GitView.tsx";
import { useGit } from "../git/use-git.ts";
import { Button, Empty, Failed, IconButton, Loading } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import { Batched, Folding } from "./Folding.tsx";
import { perConversation, useKept } from "./kept.ts";
import { PathLabel } from "./PathLabel.tsx";
import { UndoDialog } from "./UndoDialog.tsx";
import { useFold } from "./use-fold.ts";
import { NeedsOutpost, useOutpostOnline } from "./workspace.tsx";

/** Of the latest turn's files, this many start open. */
const OPEN_FILES = 4;

const Undone = () => <span className="context-tag warn">{t("undone", "已撤销")}</span>;

function ChangedFile({ file, suggested, asked }: { file: FileChanges; suggested: boolean; asked?: object }) {
  const { reveal } = useConversation();
  const { readOnly } = useLists();
  const undone = file.edits.every(({ inEffect }) => !inEffect);
  const last = file.edits.at(-1);
  const path = last?.edit.kind === "move" && last.inEffect ? last.edit.to : file.path;
  return (
    <Folding
      suggested={suggested && !undone}
      asked={asked}
      summary={
        <>
          <PathLabel path={file.path} />
          {undone && <Undone />}
          <DiffCounts additions={file.additions} deletions={file.deletions} />
        </>
      }
      actions={
        !readOnly && (
          <IconButton
            icon={FileText}
            label={t("Open in Preview", "在预览中打开")}
            onClick={() => reveal.set({ pane: "preview", path })}
          />
        )
      }
    >
      <Batched all={[...file.edits.entries()]} wanted={-1}>
        {([index, { edit, inEffect }]) => (
          <div key={index} className="context-diff">
            {!inEffect && !undone && <Undone />}
            <Diff edit={edit} />
          </div>
        )}
      </Batched>
    </Folding>
  );
}

const Turns = memo(function Turns({ files, asked }: { files: FileChanges[]; asked?: Reveal }) {
  // biome-ignore lint/correctness/useExhaustiveDependencies: a later edit of the same file must not move the view
  const wantedKey = useMemo(() => {
    const path = asked?.pane === "changes" ? asked.path : undefined;
    const touches = (edit: FileEdit) => edit.path === path || (edit.kind === "move" && edit.to === path);
    return files.find(({ edits }) => edits.some(({ edit }) => touches(edit)))?.key;
  }, [asked]);
  const wanted = files.findIndex(({ key }) => key === wantedKey);
  return (
    <div className="context-scroll context-list">
      <Batched all={[...files.entries()]} wanted={wanted}>
        {([index, file]) => (
          <Fragment key={file.key}>
            {files[index - 1]?.turnId !== file.turnId && <h2 className="clip">{clip(file.prompt, 200)}</h2>}
            <ChangedFile
              file={file}
              suggested={index < OPEN_FILES && file.turnId === files[0]?.turnId}
              asked={index === wanted ? asked : undefined}
            />
          </Fragment>
        )}
      </Batched>
    </div>
  );
});

function UndoRedo({ ledger }: { ledger: EditLedger }) {
  const { id: conversationId } = useConversation();
  const mutate = useMutate();
  const [confirming, setConfirming] = useState(false);
  const redo = useAction(() => mutate(REDO_TURN, { conversationId }).catch(showError));
  const running = useLive(({ state }) => state.turn !== null);
  const offline = !useOutpostOnline();
  const obstacle =
    (running && t("Wait for the turn to end, or stop it", "请等待本轮结束，或先停止")) ||
    (offline && t("The outpost is offline", "Outpost 已离线")) ||
    undefined;
  const unless = (possible: boolean) => ({ disabled: !possible || obstacle !== undefined, title: obstacle });
  return (
    <>
      <Button
        look="quiet"
        icon={Undo2}
        {...unless(ledger.entries.some(({ inEffect }) => inEffect))}
        onClick={() => setConfirming(true)}
      >
        {t("Undo", "撤销")}
      </Button>
      <Button
        look="quiet"
        icon={Redo2}
        {...unless(ledger.redoable.length > 0 && !redo.busy)}
        onClick={() => redo.run()}
      >
        {t("Redo", "重做")}
      </Button>
      {confirming && <UndoDialog onClose={() => setConfirming(false)} />}
    </>
  );
}

function Edits({ ledger, asked }: { ledger: EditLedger; asked?: Reveal }) {
  // biome-ignore lint/correctness/useExhaustiveDependencies: the ledger changes in place, and `changedAt` says when
  const { files, count } = useMemo(() => {
    const files = changesByTurn(ledger.entries);
    const inEffect = files.filter(({ edits }) => edits.some(({ inEffect }) => inEffect));
    return { files, count: new Set(inEffect.map(({ path }) => path)).size };
  }, [ledger, ledger.changedAt]);
  if (files.length === 0) {
    return (
      <Empty icon={FileDiff} title={t("No changes yet", "还没有变更")}>
        {t("The agent's edits appear here, turn by turn.", "Agent 的编辑会按轮次显示在这里。")}
      </Empty>
    );
  }
  return (
    <>
      <p className="context-note">
        {t(`${count} ${count === 1 ? "file" : "files"} changed`, `已更改 ${count} 个文件`)}
      </p>
      <Turns files={files} asked={asked} />
    </>
  );
}

const VIEWS = [
  ["git", "Git"],
  ["edits", t("Agent's edits", "Agent 的编辑")],
] as const;
/** The user's choice, and the `reveal` that it overrules. */
const CHOICE = perConversation<{ view?: (typeof VIEWS)[number][0]; after?: Reveal }>({});

export function ChangesPane({ asked }: { asked?: Reveal }) {
  const { fold: ledger, error, past } = useFold(EditLedger);
  const { readOnly } = useLists();
  const online = useOutpostOnline();
  const head = useRef<HTMLDivElement>(null);
  const kept = useKept(CHOICE);
  const choice = useStore(kept);
  // Git knows only the present, and only operators may read the workspace.
  const live = !past && !readOnly;
  const chosen = live && asked === choice.after ? choice.view : "edits";
  const git = useGit(head, online === true && chosen !== "edits");
  const view = chosen ?? (git.status === null || online === false ? "edits" : "git");
  return (
    <>
      <div ref={head} className="context-head git-views" hidden={readOnly && !past}>
        {live &&
          VIEWS.map(([name, label]) => (
            <Button
              key={name}
              look="quiet"
              aria-pressed={name === view}
              onClick={() => kept.set({ view: name, after: asked })}
            >
              {label}
            </Button>
          ))}
        <span className="grow" />
        {past && (
          <span className="context-tag warn">
            {t(`at event ${past.events.length}`, `事件 ${past.events.length} 时`)}
          </span>
        )}
        {live && ledger && <UndoRedo ledger={ledger} />}
      </div>
      {view === "git" && (
        <NeedsOutpost>
          <GitView git={git} />
        </NeedsOutpost>
      )}
      {view === "edits" && ledger && <Edits ledger={ledger} asked={asked} />}
      {view === "edits" && !ledger && (error ? <Failed error={error} retry={() => location.reload()} /> : <Loading />)}
    </>
  );
}
