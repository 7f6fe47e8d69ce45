import { LIMITS } from "../../domain/limits.ts";
import { t } from "../app/i18n.ts";

/** A full message of these fits in one request, and so does a conversation's first handful of screenshots. */
const TARGET_BYTES = LIMITS.historyImageBytes / LIMITS.messageImages;

const dataUrl = (blob: Blob) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

/**
 * A data URL of the picture, small enough to send. Drawing it anew turns whatever the browser can show into a format
 * that every provider reads, upright, and without a photo's place and time.
 */
export async function prepareImage(file: File): Promise<string> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(t(`${file.name} is not an image that can be attached.`, `${file.name} 不是可附加的图片。`));
  });
  const draw = (scale: number, type: string) => {
    const side = (pixels: number) => Math.max(1, Math.round(pixels * scale));
    const canvas = new OffscreenCanvas(side(bitmap.width), side(bitmap.height));
    const context = canvas.getContext("2d");
    if (context) {
      // JPEG has no transparency, and would turn it black.
      context.fillStyle = type === "image/jpeg" ? "white" : "transparent";
      context.fillRect(0, 0, canvas.width, canvas.height);
      context.imageSmoothingQuality = "high";
      context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    }
    return canvas.convertToBlob({ type, quality: 0.85 });
  };
  let scale = Math.min(1, LIMITS.imageSide / Math.max(bitmap.width, bitmap.height));
  let blob = await draw(scale, file.type === "image/jpeg" ? file.type : "image/png");
  for (; blob.size > TARGET_BYTES; scale *= 0.75) blob = await draw(scale, "image/jpeg");
  bitmap.close();
  return dataUrl(blob);
}
