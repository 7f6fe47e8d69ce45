import { CornerLeftUp, Folder, FolderGit2 } from "lucide-react";
import { useState } from "react";
import { FOLDERS } from "../../client/api/operations.ts";
import { baseName } from "../../client/api/workspaces.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Button, Problem } from "../ui/controls.tsx";

const SHOWN = 200;

/** A path field, with the outpost's folders under it narrowing as the user types. */
export function FolderBrowser({
  outpostInstanceId,
  busy,
  onChoose,
}: {
  outpostInstanceId: string;
  busy: boolean;
  onChoose(path: string): void;
}) {
  const [typed, setTyped] = useState<string>();
  const [, folder = null, prefix = ""] = /^(.*\/)([^/]*)$/.exec(typed ?? "") ?? [];
  const { data, error } = useApi(FOLDERS, { outpostInstanceId, path: folder });
  const listing = error ? undefined : data?.outpostFolders;
  const inside = (path: string) => path.replace(/\/?$/, "/");
  const path = typed ?? (listing?.path ? inside(listing.path) : "");
  const folders =
    listing?.folders.filter((entry) => baseName(entry.path).toLowerCase().startsWith(prefix.toLowerCase())) ?? [];
  return (
    <form
      className="folder-browser"
      onSubmit={(event) => {
        event.preventDefault();
        onChoose(path);
      }}
    >
      <div className="row">
        <input
          className="input mono"
          aria-label={t("Folder", "文件夹")}
          placeholder="/path/to/project"
          spellCheck={false}
          required
          // biome-ignore lint/a11y/noAutofocus: it appears because the user asked to type a path
          autoFocus
          value={path}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Button type="submit" look="primary" disabled={busy}>
          {t("Start here", "在此开始")}
        </Button>
      </div>
      <Problem error={error} />
      <div className="place-list">
        {listing?.parent && !prefix && (
          <button type="button" className="option" onClick={() => setTyped(inside(listing.parent ?? "/"))}>
            <CornerLeftUp />
            {t("Up", "上一级")}
          </button>
        )}
        {folders.slice(0, SHOWN).map((entry) => (
          <button key={entry.path} type="button" className="option" onClick={() => setTyped(inside(entry.path))}>
            {entry.isGitRepository ? <FolderGit2 /> : <Folder />}
            <span className="clip">{listing?.path ? baseName(entry.path) : entry.path}</span>
          </button>
        ))}
        {folders.length > SHOWN && (
          <p className="faint option">{t("Type to narrow the list.", "继续输入以缩小范围。")}</p>
        )}
      </div>
    </form>
  );
}
