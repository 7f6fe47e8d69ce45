import { Earth, Pencil } from "lucide-react";
import { useState } from "react";
import { JOIN_WORLD, PIN_KEY, RENAME_WORLD, type World as Row } from "../../client/api/project.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { FileLink } from "../code/FileLink.tsx";
import { useConversation } from "../conversation/context.ts";
import { Field } from "../settings/parts.tsx";
import { Button, IconButton, Problem } from "../ui/controls.tsx";
import { Confirm } from "../ui/Dialog.tsx";
import { useAction } from "../ui/use-action.ts";
import { useProject } from "./project.tsx";

export const IDENTITY_FILE = ".anima/project.json";

function Rename({ world, onClose }: { world: Row; onClose(): void }) {
  const mutate = useMutate();
  const { refresh } = useProject();
  const [title, setTitle] = useState(world.title);
  return (
    <Confirm
      title={t("Rename the World", "重命名 World")}
      action={t("Rename", "重命名")}
      disabled={!title.trim()}
      onConfirm={() => mutate(RENAME_WORLD, { id: world.id, title }).then(refresh)}
      onClose={onClose}
    >
      <Field label={t("Title", "标题")} data-autofocus value={title} onText={setTitle} />
    </Confirm>
  );
}

function Pin({ suggested, onClose }: { suggested: string; onClose(): void }) {
  const { id: conversationId } = useConversation();
  const mutate = useMutate();
  const { refresh } = useProject();
  const [stableKey, setKey] = useState(suggested);
  const [name, setName] = useState("");
  return (
    <Confirm
      title={t("Pin a key", "固定项目标识")}
      action={t("Write the file", "写入文件")}
      disabled={!stableKey.trim()}
      onConfirm={() =>
        mutate(PIN_KEY, { conversationId, stableKey, displayName: name.trim() || undefined }).then(refresh)
      }
      onClose={onClose}
    >
      <p className="faint">
        {t(
          `This writes ${IDENTITY_FILE}. Every folder with the same key shares one World and its notes.`,
          `这会写入 ${IDENTITY_FILE}。标识相同的文件夹共用一个 World 及其笔记。`,
        )}
      </p>
      <Field label={t("Key", "标识")} data-autofocus value={stableKey} onText={setKey} />
      <Field label={t("Name (optional)", "名称（可选）")} value={name} onText={setName} />
    </Confirm>
  );
}

/** The project's World, or what stands between the folder and one. */
export function World() {
  const { id: conversationId } = useConversation();
  const { world, offer, context, reachable, refresh } = useProject();
  const { readOnly } = useLists();
  const mutate = useMutate();
  const [dialog, setDialog] = useState<"rename" | "pin">();
  const close = () => setDialog(undefined);
  const join = useAction(() => mutate(JOIN_WORLD, { conversationId }).then(refresh));
  const problem = context?.identity.problem;
  const offered = visibleText(
    offer?.worldTitle ? `${offer.worldTitle} (${offer.stableKey})` : (offer?.stableKey ?? ""),
  );
  return (
    <div className="project-block">
      {world && (
        <div className="row">
          <Earth className="faint" />
          <div className="grow">
            <div className="clip">{world.title}</div>
            <div className="mono faint project-wrap">{world.stableKey}</div>
          </div>
          {!readOnly && (
            <IconButton
              icon={Pencil}
              label={t("Rename the World", "重命名 World")}
              onClick={() => setDialog("rename")}
            />
          )}
        </div>
      )}
      {problem && (
        <p className="problem">
          <FileLink path={IDENTITY_FILE} />
          {problem.startsWith(IDENTITY_FILE) ? problem.slice(IDENTITY_FILE.length) : `: ${problem}`}
        </p>
      )}
      {offer?.kind === "JOIN" && (
        <div className="project-offer">
          {t(
            `This folder claims to belong to ${offered}. Joining lets its conversations read and write that World's notes.`,
            `此文件夹声称属于 ${offered}。加入后，其中的对话可以读写该 World 的笔记。`,
          )}
          <Button disabled={join.busy} onClick={() => join.run()}>
            {t("Join this World", "加入此 World")}
          </Button>
          <Problem error={join.error} />
        </div>
      )}
      {offer?.kind === "PIN" && (
        <div className="project-offer quiet">
          {t(
            "This folder has no git remote to know it by. With a key, it can keep notes.",
            "此文件夹没有可用于识别的 git 远程地址。固定一个标识后即可保存笔记。",
          )}
          <Button disabled={!reachable} onClick={() => setDialog("pin")}>
            {t("Pin a key", "固定项目标识")}
          </Button>
        </div>
      )}
      {world === null && !offer && !problem && (
        <p className="faint">{t("This folder has no World yet.", "此文件夹还没有 World。")}</p>
      )}
      {dialog === "rename" && world && <Rename world={world} onClose={close} />}
      {dialog === "pin" && offer && <Pin suggested={offer.stableKey} onClose={close} />}
    </div>
  );
}
