import { isAbsolute, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { AnimaError } from "../../domain/errors.ts";
import { insertMention } from "../api/mentions.ts";
import { fenced } from "./tool-calls.ts";

/** A file as the other clients mention it. Editors put a selection's lines in the fragment. */
function mention(uri: string, root: string): string {
  if (!uri.startsWith("file:///")) return `${uri} `;
  const path = fileURLToPath(uri);
  const inside = relative(root, path) || ".";
  const shown = /^\.\.(\/|$)/.test(inside) || isAbsolute(inside) ? path : inside;
  const { hash } = new URL(uri);
  return insertMention("", { start: 0, end: 0, query: "" }, shown).text + (hash && `(${hash.slice(1)}) `);
}

/** What the user typed, with mentions in place; the attached texts, which follow it; and images in base64. */
export function readPrompt(blocks: readonly ContentBlock[], root: string) {
  let typed = "";
  let attached = "";
  const images: string[] = [];
  const refer = (uri: string) => {
    typed += (/\S$/.test(typed) ? " " : "") + mention(uri, root);
  };
  for (const block of blocks) {
    if (block.type === "text") typed += typed.endsWith(" ") ? block.text.replace(/^ /, "") : block.text;
    else if (block.type === "image") images.push(block.data);
    else if (block.type === "resource_link") refer(block.uri);
    else if (block.type !== "resource") throw new AnimaError("BAD_INPUT", `Anima does not take ${block.type}.`);
    else if ("text" in block.resource) {
      refer(block.resource.uri);
      attached += `\n\n${mention(block.resource.uri, root)}in the editor:\n${fenced(block.resource.text)}`;
    } else if (block.resource.mimeType?.startsWith("image/")) images.push(block.resource.blob);
    else throw new AnimaError("BAD_INPUT", `${block.resource.uri} is neither text nor an image.`);
  }
  return { typed, attached, images };
}
