import { MIMEType } from "node:util";
import { type Dispatcher, EnvHttpProxyAgent, fetch, type Response } from "undici";
import { messageOf } from "../../domain/errors.ts";
import { plainText } from "../../domain/text.ts";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import type { webFetch } from "../../domain/tools/web.ts";
import { page } from "../page.ts";
import { ToolError, type ToolRun } from "../tool.ts";

export const MAX_PAGE_BYTES = 2 * 1024 * 1024;
const TIMEOUT_SECONDS = 30;
const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const LOOPBACK = /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/;
const TEXT = /^text\/|[/+](json|xml|yaml|toml|javascript|x-ndjson|x-sh)$/;
const headers = { accept: "text/markdown, text/html;q=0.9, */*;q=0.8", "user-agent": "Anima" };

async function readCapped(response: Response): Promise<{ bytes: Buffer; cut: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_PAGE_BYTES) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, MAX_PAGE_BYTES)), cut: size > MAX_PAGE_BYTES };
}

async function present(response: Response, url: URL, offset: number): Promise<ToolResult> {
  const status = response.ok ? "" : `HTTP ${response.status} from ${url.host}\n`;
  const type = new MIMEType(response.headers.get("content-type") || "text/plain");
  if (!TEXT.test(type.essence)) {
    return failure(`${status}${url} is ${type.essence}, not text. Download it with terminal_run if you need it.`);
  }
  const { bytes, cut } = await readCapped(response);
  let text = new TextDecoder(type.params.get("charset") ?? "utf-8").decode(bytes);
  if (type.subtype.includes("html")) text = (await import("./markdown.ts")).toMarkdown(text, url);
  if (cut) text += `\n[Only the first ${MAX_PAGE_BYTES} bytes of the page were read.]`;
  return { ok: response.ok, output: status + page(plainText(text).trim() || "(empty page)", response.ok ? offset : 1) };
}

async function follow(first: URL, offset: number, dispatcher: Dispatcher, signal: AbortSignal): Promise<ToolResult> {
  let url = first;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await fetch(url, { redirect: "manual", headers, dispatcher, signal });
    const location = response.headers.get("location");
    if (!REDIRECTS.has(response.status) || !location) return present(response, url, offset);
    await response.body?.cancel();
    const next = new URL(location, url);
    // The user approved one host.
    if (next.host !== first.host) return failure(`${url} redirects to another host: ${next}\nFetch that URL to go on.`);
    url = next;
  }
  return failure(`${first} redirects more than ${MAX_REDIRECTS} times.`);
}

export const fetchPage: ToolRun<typeof webFetch> = async ({ url, offset = 1 }, context) => {
  const target = new URL(url);
  const dispatcher = new EnvHttpProxyAgent({
    noProxy: LOOPBACK.test(target.hostname) ? "*" : undefined,
    // Many proxies allow CONNECT only to port 443.
    proxyTunnel: false,
  });
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    return await follow(target, offset, dispatcher, AbortSignal.any([context.signal, timeout]));
  } catch (error) {
    if (error instanceof ToolError || context.signal.aborted) throw error;
    if (timeout.aborted) return failure(`${url} did not finish answering within ${TIMEOUT_SECONDS} s.`);
    return failure(`Could not fetch ${url}: ${messageOf((error instanceof Error && error.cause) || error)}`);
  } finally {
    await dispatcher.destroy();
  }
};
