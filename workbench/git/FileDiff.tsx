import { FileText } from "lucide-react";
import { memo } from "react";
import { GIT_DIFF } from "../../client/api/git.ts";
import type { GitDiff, GitFile } from "../../domain/git/types.ts";
import { LIMITS } from "../../domain/limits.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { t } from "../app/i18n.ts";
import { Hunks } from "../code/Diff.tsx";
import { useConversation, useLive } from "../conversation/context.ts";
import { Failed, IconButton, Loading } from "../ui/controls.tsx";
import { type Git, useCurrent } from "./use-git.ts";

const FIRST_ROWS = 200;
const KIB = LIMITS.gitDiffBytes / 1024;

function withoutLines({ path }: GitFile, { withheld }: GitDiff): string {
  if (withheld === "secret")
    return t("It may hold secrets, so only Auto shows it.", "可能包含机密，仅在自动模式下显示。");
  if (withheld === "binary") return t("A binary or very large file.", "二进制文件或文件过大。");
  if (path.endsWith("/")) return t("A repository of its own.", "这是一个独立的仓库。");
  return t("No lines differ from the last commit.", "与上次提交相比没有行变化。");
}

const Lines = memo(Hunks);

/** From the last commit to the disk, which is what a commit of the file would hold. */
export function FileDiff({ file, git }: { file: GitFile; git: Git }) {
  const { id: conversationId, reveal } = useConversation();
  const { path, from } = file;
  const mode = useLive(({ state }) => state.mode);
  const { data, error } = useCurrent(GIT_DIFF, { conversationId, path, from }, `${git.version} ${mode}`, git.pause);
  const diff = data?.gitDiff;
  const name = visibleText(from ? `${from} → ${path}` : path);
  return (
    <>
      <div className="context-head git-title">
        <span className="grow clip mono" title={name}>
          {name}
        </span>
        <IconButton
          icon={FileText}
          label={t("Open in Preview", "在预览中打开")}
          disabled={(file.unstaged ?? file.staged) === "deleted"}
          onClick={() => reveal.set({ pane: "preview", path })}
        />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section className="context-scroll git-diff" tabIndex={0} aria-label={t("Diff", "差异")}>
        {error ? <Failed error={error} retry={git.refresh} /> : !diff && <Loading />}
        {diff?.cut && (
          <p className="context-note">{t(`Only the first ${KIB} KiB of this diff.`, `仅显示差异的前 ${KIB} KiB。`)}</p>
        )}
        {diff?.hunks && (
          <div className="context-diff">
            <Lines diff={diff.hunks} path={path} first={FIRST_ROWS} />
          </div>
        )}
        {diff && !diff.hunks && <p className="diff-plain">{withoutLines(file, diff)}</p>}
      </section>
    </>
  );
}
