import { File, RefreshCw, Search, SearchX } from "lucide-react";
import { type KeyboardEvent, lazy, Suspense, useEffect, useState } from "react";
import type { Found } from "../../client/api/browse.ts";
import { clip, plainText } from "../../domain/text.ts";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { useConversation } from "../conversation/context.ts";
import { Empty, Failed, IconButton, isComposing, Loading } from "../ui/controls.tsx";
import { useChoice } from "../ui/use-choice.ts";
import { useDebounced } from "../ui/use-debounced.ts";
import { FileTree } from "./FileTree.tsx";
import { perConversation, useKept } from "./kept.ts";
import { PathLabel } from "./PathLabel.tsx";
import { NeedsOutpost, useWorkspace, type Workspace } from "./workspace.tsx";

type Result = { path: string; line?: number; text?: string };

const Notes = lazy(async () => ({ default: (await import("../project/Notes.tsx")).Notes }));

const QUERY = perConversation("");

function useSearch({ browser, version }: Workspace, query: string) {
  const text = useDebounced(query);
  const [answer, setAnswer] = useState<{ text: string; found?: Found; error?: unknown }>({ text: "" });
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new version is a reason to search again
  useEffect(() => {
    if (!text) return setAnswer({ text });
    let current = true;
    browser.search(text).then(
      (found) => current && setAnswer({ text, found }),
      (error) => current && setAnswer({ text, error }),
    );
    return () => {
      current = false;
    };
  }, [browser, text, version]);
  return answer;
}

/** The part of a line around the match, so that the match shows in a narrow column. */
function Excerpt({ line, match }: { line: string; match: string }) {
  const text = plainText(line).trim();
  const at = text.toLowerCase().indexOf(match.toLowerCase());
  if (at < 0) return clip(text, 200);
  return (
    <>
      {at > 24 ? `…${text.slice(at - 20, at)}` : text.slice(0, at)}
      <mark>{text.slice(at, at + match.length)}</mark>
      {clip(text.slice(at + match.length), 200)}
    </>
  );
}

function Browser() {
  const { reveal } = useConversation();
  const workspace = useWorkspace();
  const kept = useKept(QUERY);
  const typed = useStore(kept);
  const query = typed.trim();
  const { text, found, error } = useSearch(workspace, query);
  const results: Result[] = query && found ? [...found.paths.map((path) => ({ path })), ...found.hits] : [];
  const choice = useChoice(results, ({ path, line }) => reveal.set({ pane: "preview", path, line }));
  const label = t("Search names and contents", "搜索文件名和内容");

  function onKeyDown(event: KeyboardEvent): void {
    if (choice.onKeyDown(event) || event.key !== "Escape" || !typed || isComposing(event)) return;
    event.preventDefault();
    kept.set("");
  }
  function body() {
    if (!query) return <FileTree workspace={workspace} />;
    if (error) return <Failed error={error} retry={workspace.refresh} />;
    if (!found) return <Loading />;
    if (results.length === 0) {
      return (
        <Empty icon={SearchX} title={t("Nothing found", "没有找到结果")}>
          {t("Ignored files, binary files and secrets are not searched.", "不搜索被忽略的文件、二进制文件和机密文件。")}
        </Empty>
      );
    }
    return (
      <>
        {/* biome-ignore lint/a11y/useAriaPropsSupportedByRole: `listProps` has the role */}
        <div className="context-scroll context-results" aria-label={t("Results", "搜索结果")} {...choice.listProps}>
          {results.map((result, index) => (
            <div key={`${result.path}:${result.line}`} {...choice.optionProps(result, index)}>
              {!(result.line && results[index - 1]?.line && results[index - 1]?.path === result.path) && (
                <span className="row">
                  <File className="faint" />
                  <PathLabel path={result.path} />
                </span>
              )}
              {result.text !== undefined && (
                <span className="row mono context-hit">
                  <span className="faint">{result.line}</span>
                  <span className="clip">
                    <Excerpt line={result.text} match={text} />
                  </span>
                </span>
              )}
            </div>
          ))}
        </div>
        {found.truncated && (
          <p className="context-note">
            {t("There are more. Type more to narrow them down.", "还有更多结果，请缩小范围。")}
          </p>
        )}
      </>
    );
  }

  return (
    <>
      <div className="context-head">
        <Search className="faint" />
        <input
          className="grow context-search"
          aria-label={label}
          placeholder={label}
          spellCheck={false}
          value={typed}
          onChange={({ target }) => {
            kept.set(target.value);
            choice.reset();
          }}
          onKeyDown={onKeyDown}
          {...choice.fieldProps}
        />
        <IconButton icon={RefreshCw} label={t("Refresh", "刷新")} onClick={workspace.refresh} />
      </div>
      {body()}
    </>
  );
}

/** The notes are kept by the Habitat, so they show while the outpost is away. */
export const FilesPane = () => (
  <div className="context-fill">
    <NeedsOutpost>
      <Browser />
    </NeedsOutpost>
    <Suspense>
      <Notes />
    </Suspense>
  </div>
);
