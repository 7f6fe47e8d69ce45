import { BLOB } from "../../client/api/thread-operations.ts";
import type { ImageRef } from "../../domain/model/types.ts";
import { showError, useHabitat } from "../app/habitat.tsx";
import { draftOf } from "../composer/draft.ts";
import { useConversation } from "../conversation/context.ts";

export const dataUrl = ({ mediaType }: ImageRef, base64: string): string => `data:${mediaType};base64,${base64}`;

/** Puts a message of the open conversation, with its images, into the draft of the conversation `to`. */
export function useRedraft() {
  const habitat = useHabitat();
  const { id: conversationId } = useConversation();
  async function load(image: ImageRef): Promise<string[]> {
    const variables = { conversationId, hash: image.blob };
    const found = await habitat.persist((socket) => socket.request<{ blob: string | null }>(BLOB, variables));
    return found?.blob ? [dataUrl(image, found.blob)] : [];
  }
  return (to: string, { text = "", images = [] }: { text?: string; images?: ImageRef[] }): void => {
    draftOf(to).add(text);
    Promise.all(images.map(load)).then((urls) => draftOf(to).add("", urls.flat()), showError);
  };
}
