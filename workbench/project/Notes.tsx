import "./project.css";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { DELETE_NOTE, NOTE_CHANGED, NOTES, type Note } from "../../client/api/project.ts";
import { useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists, useLiveRows } from "../app/lists.tsx";
import { Markdown } from "../code/Markdown.tsx";
import { Batched, Folding } from "../context/Folding.tsx";
import { IconButton, Loading, Problem } from "../ui/controls.tsx";
import { Confirm } from "../ui/Dialog.tsx";
import { NEW_NOTE, NoteEditor, useNoteDrafts } from "./NoteEditor.tsx";
import { useProject } from "./project.tsx";
import { World } from "./World.tsx";

const noteKey = ({ id }: Note) => id;
const NOTES_TITLE = t("Notes", "理解笔记");

function matching(notes: Note[], query: string): Note[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return notes.filter(({ title, content }) =>
    words.every((word) => `${title}\n${content}`.toLowerCase().includes(word)),
  );
}

function WorldNotes({ worldId }: { worldId: string }) {
  const { readOnly } = useLists();
  const mutate = useMutate();
  const notes = useLiveRows(NOTES, NOTE_CHANGED, { worldId }, noteKey)
    ?.filter(({ deleted }) => !deleted)
    .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  const unsaved = Object.entries(useNoteDrafts(worldId)[0] ?? {});
  // Once open for a draft, the list stays open to show the saved note.
  const [written, setWritten] = useState(false);
  if (unsaved.length > 0 && !written) setWritten(true);
  const [query, setQuery] = useState("");
  const [editing, setEditing] = useState<string>();
  const [deleting, setDeleting] = useState<Note>();
  const found = matching(notes ?? [], query);
  const search = t("Search notes", "搜索笔记");
  const row = (note: Note) => (
    <Folding
      key={note.id}
      suggested={false}
      summary={<span className="clip">{note.title}</span>}
      actions={
        !readOnly && (
          <>
            <IconButton icon={Pencil} label={t("Edit note", "编辑笔记")} onClick={() => setEditing(note.id)} />
            <IconButton icon={Trash2} label={t("Delete note", "删除笔记")} onClick={() => setDeleting(note)} />
          </>
        )
      }
    >
      <div className="project-detail">
        <Markdown text={note.content} />
      </div>
    </Folding>
  );
  return (
    <>
      <Folding
        suggested={written}
        summary={
          <>
            {NOTES_TITLE}
            <span className="context-tag">{notes?.length}</span>
          </>
        }
        actions={
          !readOnly && <IconButton icon={Plus} label={t("New note", "新建笔记")} onClick={() => setEditing(NEW_NOTE)} />
        }
      >
        <World />
        {!readOnly &&
          unsaved.map(([id, { title }]) => (
            <button key={id} type="button" className="option" onClick={() => setEditing(id)}>
              <Pencil />
              <span className="clip">{title || t("Untitled", "无标题")}</span>
              <span className="context-tag warn">{t("Unsaved", "未保存")}</span>
            </button>
          ))}
        {Boolean(notes?.length) && (
          <div className="project-block">
            <input
              className="input"
              type="search"
              aria-label={search}
              placeholder={search}
              value={query}
              onChange={({ target }) => setQuery(target.value)}
            />
          </div>
        )}
        {!notes && <Loading />}
        {notes && found.length === 0 && (
          <p className="project-block faint">
            {notes.length > 0
              ? t("Nothing found", "没有找到结果")
              : t(
                  "No notes yet. Every new conversation in this World is told their titles.",
                  "还没有笔记。此 World 中的每个新对话都会得知笔记的标题。",
                )}
          </p>
        )}
        <Batched all={found} wanted={0}>
          {row}
        </Batched>
      </Folding>
      {editing && notes && (
        <NoteEditor
          worldId={worldId}
          id={editing}
          note={notes.find(({ id }) => id === editing)}
          onClose={() => setEditing(undefined)}
        />
      )}
      {deleting && (
        <Confirm
          title={t("Delete this note?", "删除此笔记？")}
          action={t("Delete", "删除")}
          danger
          onConfirm={() => mutate(DELETE_NOTE, { worldId, id: deleting.id })}
          onClose={() => setDeleting(undefined)}
        >
          <p className="project-wrap">{deleting.title}</p>
        </Confirm>
      )}
    </>
  );
}

export function Notes() {
  const { world, error } = useProject();
  return (
    <section className="project-notes" aria-label={NOTES_TITLE}>
      {world ? (
        <WorldNotes key={world.id} worldId={world.id} />
      ) : (
        <Folding suggested={false} summary={NOTES_TITLE}>
          <Problem error={error} />
          <World />
        </Folding>
      )}
    </section>
  );
}
