import { finished, type Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { ChatChunks } from "./chat-chunks.ts";
import { createChatBodies } from "./chat-request.ts";
import type { Dialect } from "./dialect.ts";
import { providerFailure, unfinished } from "./failures.ts";
import type { LoadBlob } from "./history.ts";

/** How long a finished reply may take to end, which is what lets its socket be used again. */
const LINGER_MS = 1000;

/** Resolves with whether the server sent its closing mark. */
function readEvents(body: Readable, onData: (data: string) => void): Promise<boolean> {
  return new Promise((resolve, reject) => {
    let settled = false;
    let linger: NodeJS.Timeout | undefined;
    const parser = createParser({
      onEvent({ event, data }) {
        if (settled || event === "ping" || !data.trim()) return;
        if (event === "error") throw providerFailure(data);
        if (data.trim() !== "[DONE]") return onData(data);
        settled = true;
        linger = setTimeout(() => body.destroy(), LINGER_MS).unref();
        resolve(true);
      },
      onError({ field, value }) {
        // Some llama.cpp builds report a failure in an `error:` field, which is not part of SSE.
        if (field === "error") throw providerFailure(value ?? "");
      },
    });
    const decoder = new StringDecoder("utf8");
    body.on("data", (piece: Buffer) => {
      try {
        if (!settled) parser.feed(decoder.write(piece));
      } catch (error) {
        settled = true;
        reject(error);
        body.destroy();
      }
    });
    finished(body, (error) => {
      clearTimeout(linger);
      if (error) reject(error);
      else resolve(false);
    });
  });
}

/**
 * OpenAI's Chat Completions format, which most other servers copy. It is written here because the AI SDK's parser
 * refuses tool calls that such servers really send, and because a local model makes the client's own time count.
 */
export function chatDialect(loadBlob: LoadBlob): Dialect {
  const bodyOf = createChatBodies(loadBlob);
  return {
    body: async (request) => (await bodyOf(request)).bytes.toString(),
    async stream(request, exchange, draft) {
      const { headers, body } = await exchange.send("/chat/completions", {}, await bodyOf(request));
      const chunks = new ChatChunks(draft);
      let closed = false;
      if (String(headers["content-type"]).includes("application/json")) chunks.add(await text(body));
      else closed = await readEvents(body, (data) => chunks.add(data) && exchange.progress());
      if (!draft.finish && !(closed && draft.parts.length)) throw unfinished();
    },
  };
}
