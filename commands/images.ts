import { GIF } from "image-size/types/gif";
import { JPG } from "image-size/types/jpg";
import { PNG } from "image-size/types/png";
import { View } from "image-size/types/view";
import { WEBP } from "image-size/types/webp";
import { NOT_FOUND } from "../domain/conversation/decide.ts";
import { exists } from "../domain/conversation/state.ts";
import { AnimaError } from "../domain/errors.ts";
import { LIMITS } from "../domain/limits.ts";
import type { ImageRef } from "../domain/model/types.ts";
import type { Conversation } from "./conversation.ts";
import type { Services } from "./services.ts";

// An image stays in the history, so one that a provider refuses would fail every later request.

const FORMATS = [
  { mediaType: "image/png", header: PNG, isWhole: (bytes: Buffer) => bytes.includes("IEND") },
  {
    mediaType: "image/jpeg",
    header: JPG,
    // The end marker follows the last scan; an embedded thumbnail has both of its own.
    isWhole: (bytes: Buffer) => bytes.lastIndexOf("ffd9", -1, "hex") > bytes.lastIndexOf("ffda", -1, "hex"),
  },
  { mediaType: "image/gif", header: GIF, isWhole: (bytes: Buffer) => bytes.at(-1) === 0x3b },
  { mediaType: "image/webp", header: WEBP, isWhole: (bytes: Buffer) => bytes.readUInt32LE(4) + 8 <= bytes.length },
];

const mebibytes = (bytes: number) => `${bytes / 2 ** 20} MiB`;

function measure(bytes: Buffer) {
  try {
    const view = View.from(bytes);
    const format = FORMATS.find(({ header }) => header.validate(view));
    return format?.isWhole(bytes) ? { mediaType: format.mediaType, ...format.header.calculate(view) } : undefined;
  } catch {
    return undefined;
  }
}

function check(base64: string, index: number): { bytes: Buffer; mediaType: string } {
  const refuse = (why: string) => new AnimaError("BAD_INPUT", `Image ${index + 1} ${why}.`);
  const bytes = Buffer.from(base64, "base64");
  if (bytes.length > LIMITS.imageBytes) throw refuse(`is over the limit of ${mebibytes(LIMITS.imageBytes)}`);
  const image = measure(bytes);
  if (!image?.width || !image.height) throw refuse("is not a whole PNG, JPEG, GIF or WebP file in plain base64");
  if (Math.max(image.width, image.height) > LIMITS.imageSide) {
    throw refuse(`is ${image.width} by ${image.height} pixels, over the limit of ${LIMITS.imageSide} a side`);
  }
  return { bytes, mediaType: image.mediaType };
}

async function assertRoom({ blobs }: Services, { history, state }: Conversation, added: Buffer[]): Promise<void> {
  const sent = history.messages.filter((message) => message.role === "user");
  const held = [...sent, ...state.queue].flatMap(({ images }) => images ?? []);
  let total = added.reduce((sum, bytes) => sum + bytes.length, 0);
  for (const { blob } of held) total += (await blobs.get(blob))?.length ?? 0;
  if (held.length + added.length <= LIMITS.historyImages && total <= LIMITS.historyImageBytes) return;
  throw new AnimaError(
    "BAD_INPUT",
    `A model is sent at most ${LIMITS.historyImages} images and ${mebibytes(LIMITS.historyImageBytes)} of them. Attach fewer, compact the conversation or start another.`,
  );
}

/** Stores all of a message's images, or none. */
export async function storeImages(
  services: Services,
  conversation: Conversation,
  encoded: string[],
): Promise<ImageRef[]> {
  if (encoded.length > LIMITS.messageImages) {
    throw new AnimaError("BAD_INPUT", `A message may have ${LIMITS.messageImages} images.`);
  }
  const images = encoded.map(check);
  await assertRoom(
    services,
    conversation,
    images.map(({ bytes }) => bytes),
  );
  if (!exists(conversation.state)) conversation.decide("", NOT_FOUND);
  const refs: ImageRef[] = [];
  for (const { bytes, mediaType } of images) {
    refs.push({ blob: await services.blobs.put(conversation.stream, bytes), mediaType });
  }
  return refs;
}
