import { X } from "lucide-react";
import { useState } from "react";
import { LIMITS } from "../../domain/limits.ts";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { IconButton, Spinner } from "../ui/controls.tsx";
import type { Draft } from "./draft.ts";
import { prepareImage } from "./images.ts";

export function useAttach(draft: Draft) {
  const [preparing, setPreparing] = useState(0);
  async function attach(files: File[]): Promise<void> {
    draft.problem.set(undefined);
    setPreparing((count) => count + 1);
    for (const file of files) {
      try {
        const image = await prepareImage(file);
        const most = LIMITS.messageImages;
        if (draft.images.get().length >= most) {
          draft.problem.set(t(`A message may have ${most} images.`, `每条消息最多 ${most} 张图片。`));
          break;
        }
        if (!draft.images.get().includes(image)) draft.add("", [image]);
      } catch (error) {
        draft.problem.set(error);
      }
    }
    setPreparing((count) => count - 1);
  }
  return { attach, preparing: preparing > 0 };
}

export function Attachments({ draft, preparing }: { draft: Draft; preparing: boolean }) {
  const images = useStore(draft.images);
  if (images.length === 0 && !preparing) return null;
  return (
    <ul className="composer-images">
      {[...images.entries()].map(([index, image]) => (
        <li key={index}>
          <img src={image} alt={t(`Attachment ${index + 1}`, `附件 ${index + 1}`)} />
          <IconButton
            icon={X}
            label={t(`Remove attachment ${index + 1}`, `移除附件 ${index + 1}`)}
            onClick={() => draft.images.set(images.filter((_, at) => at !== index))}
          />
        </li>
      ))}
      {preparing && (
        <li>
          <Spinner />
        </li>
      )}
    </ul>
  );
}
