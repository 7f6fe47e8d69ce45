import { CREATE_NOTE, type Note, type NoteText, UPDATE_NOTE } from "../../client/api/project.ts";
import { useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Button, Problem } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { useAction } from "../ui/use-action.ts";
import { useUnsaved } from "./use-unsaved.ts";

export const NEW_NOTE = "new";

/** By note id. `from` is the `updatedAt` of the note that the edit began with. */
export const useNoteDrafts = (worldId: string) =>
  useUnsaved<Record<string, NoteText & { from?: string }>>(`notes:${worldId}`);

interface NoteEditorProps {
  worldId: string;
  id: string;
  /** Absent for a new note, and for one that was deleted during the edit. */
  note: Note | undefined;
  onClose(): void;
}

/** Closing it keeps what was written. */
export function NoteEditor({ worldId, id, note, onClose }: NoteEditorProps) {
  const mutate = useMutate();
  const [drafts, setDrafts] = useNoteDrafts(worldId);
  const draft = drafts?.[id] ?? { title: note?.title ?? "", content: note?.content ?? "", from: note?.updatedAt };
  const write = (change: Partial<NoteText>) => setDrafts({ ...drafts, [id]: { ...draft, ...change } });
  function finish(): void {
    const { [id]: _, ...others } = drafts ?? {};
    setDrafts(others);
    onClose();
  }
  const { run, busy, error } = useAction(async () => {
    const text = { worldId, title: draft.title, content: draft.content };
    await (note ? mutate(UPDATE_NOTE, { ...text, id }) : mutate(CREATE_NOTE, text));
    finish();
  });
  const overtaken = !busy && draft.from !== note?.updatedAt;
  return (
    <Dialog title={id === NEW_NOTE ? t("New note", "新建笔记") : t("Edit note", "编辑笔记")} onClose={onClose}>
      <label className="field">
        {t("Title", "标题")}
        <input
          className="input"
          data-autofocus
          readOnly={busy}
          value={draft.title}
          onChange={({ target }) => write({ title: target.value })}
        />
      </label>
      <label className="field">
        {t("Content, in Markdown", "内容（Markdown）")}
        <textarea
          className="input project-text"
          rows={12}
          readOnly={busy}
          value={draft.content}
          onChange={({ target }) => write({ content: target.value })}
        />
      </label>
      {overtaken && (
        <p className="project-offer" role="status">
          {note
            ? t(
                "This note has changed since you began. Saving replaces that change.",
                "此笔记已被修改，保存将覆盖该修改。",
              )
            : t("This note was deleted. Saving makes a new one.", "此笔记已被删除，保存将新建一条。")}
        </p>
      )}
      <Problem error={error} />
      <div className="dialog-actions">
        <Button disabled={busy} onClick={finish}>
          {drafts?.[id] ? t("Discard", "放弃") : t("Cancel", "取消")}
        </Button>
        <Button look="primary" disabled={busy || !draft.title.trim()} onClick={() => run()}>
          {t("Save", "保存")}
        </Button>
      </div>
    </Dialog>
  );
}
