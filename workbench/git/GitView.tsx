import "./git.css";
import { ArrowUp, Check, FolderX, GitBranch, RefreshCw } from "lucide-react";
import { useEffect, useMemo } from "react";
import type { GitFile, GitState } from "../../domain/git/types.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { Button, Empty, Failed, IconButton, Loading } from "../ui/controls.tsx";
import { useDebounced } from "../ui/use-debounced.ts";
import { CommitBox } from "./CommitBox.tsx";
import { FileDiff } from "./FileDiff.tsx";
import { FileList } from "./FileList.tsx";
import { Progress } from "./Progress.tsx";
import { useReview } from "./review.ts";
import type { Git } from "./use-git.ts";
import { type Ship, useShip } from "./use-ship.ts";

function standing({ branch, head, upstream, ahead, behind }: GitState): string {
  if (!head) return t("no commits yet", "还没有提交");
  if (!branch) return t("on no branch", "不在任何分支上");
  if (!upstream) return t("no upstream yet", "还没有上游分支");
  if (ahead === null) return t(`${upstream} is gone`, `${upstream} 已不存在`);
  const apart = [ahead && t(`${ahead} ahead`, `领先 ${ahead}`), behind && t(`${behind} behind`, `落后 ${behind}`)];
  return [...apart, upstream].filter(Boolean).join(" · ");
}

function Branch({ status, ship, refresh }: { status: GitState; ship: Ship; refresh(): void }) {
  const { branch, head, unfinished } = status;
  const note = visibleText(standing(status));
  return (
    <div className="context-head git-branch">
      <GitBranch className="faint" />
      <span className="clip">{visibleText(branch ?? head?.slice(0, 7) ?? "")}</span>
      <span className="grow clip faint" title={note}>
        {note}
      </span>
      <IconButton icon={RefreshCw} label={t("Refresh", "刷新")} onClick={refresh} />
      <Button icon={ArrowUp} disabled={!branch || !head || Boolean(unfinished || ship.running)} onClick={ship.push}>
        {t("Push", "推送")}
      </Button>
    </div>
  );
}

function PickAll({ status: { files, cut }, count }: { status: GitState; count: number }) {
  const review = useReview();
  const all = count === files.length;
  return (
    <label className="row git-all">
      <input
        type="checkbox"
        aria-label={t("Pick all files", "全选")}
        checked={all}
        ref={(box) => {
          if (box) box.indeterminate = count > 0 && !all;
        }}
        onChange={() => review.picked.set(new Set(all ? [] : files.map(({ path }) => path)))}
      />
      {t(`${count} of ${files.length} picked`, `已选 ${count} / ${files.length}`)}
      {cut && t("; more have changed than are listed", "；还有更多文件未列出")}
    </label>
  );
}

/** A pick ends when its file leaves the list, so that a later change to the file is never committed unseen. */
function usePicked(files: GitFile[]): GitFile[] {
  const review = useReview();
  const paths = useStore(review.picked);
  const picked = useMemo(() => files.filter(({ path }) => paths.has(path)), [files, paths]);
  useEffect(() => {
    if (picked.length < paths.size) review.picked.set(new Set(picked.map(({ path }) => path)));
  }, [review, picked, paths]);
  return picked;
}

function Repository({ git, status }: { git: Git; status: GitState }) {
  const { files, unfinished } = status;
  const ship = useShip(git);
  const picked = usePicked(files);
  const activePath = useStore(useReview().active);
  const indexOf = (wanted?: string) =>
    Math.max(
      0,
      files.findIndex(({ path }) => path === wanted),
    );
  // Holding an arrow key must not start git for every row.
  const shown = files[indexOf(useDebounced(activePath, 60))];
  return (
    <>
      <Branch status={status} ship={ship} refresh={git.refresh} />
      {unfinished && (
        <p className="git-caution git-box" role="status">
          {t(
            `A ${unfinished} is under way. Finish or abort it in a terminal, then commit and push here.`,
            `${unfinished} 正在进行。请先在终端中完成或中止，再在这里提交和推送。`,
          )}
        </p>
      )}
      {shown ? (
        <>
          <PickAll status={status} count={picked.length} />
          <FileList files={files} active={indexOf(activePath)} />
          <FileDiff key={shown.path} file={shown} git={git} />
        </>
      ) : (
        <Empty icon={Check} title={t("Nothing to commit", "没有可提交的内容")} />
      )}
      <Progress ship={ship} />
      {shown && <CommitBox picked={picked} ship={ship} blocked={unfinished !== null} />}
    </>
  );
}

export function GitView({ git }: { git: Git }) {
  const { status, error, refresh } = git;
  if (error) return <Failed error={error} retry={refresh} />;
  if (status === undefined) return <Loading />;
  if (status) return <Repository git={git} status={status} />;
  return (
    <Empty icon={FolderX} title={t("Not a git repository", "不是 git 仓库")}>
      {t("After git init, you can review, commit and push here.", "运行 git init 后，即可在这里审阅、提交和推送。")}
    </Empty>
  );
}
