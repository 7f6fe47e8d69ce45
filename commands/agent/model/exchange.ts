import type { Readable } from "node:stream";
import type { ModelApi } from "../../../domain/model/types.ts";
import { networkFailure, presentable, providerFailure } from "./failures.ts";
import { ModelError, type StreamOptions } from "./port.ts";
import type { Endpoint } from "./providers.ts";
import type { Post, Reply } from "./transport.ts";

const ERROR_BODY_BYTES = 64 * 1024;

const KEY_HEADERS: Record<ModelApi, [name: string, prefix: string]> = {
  anthropic: ["x-api-key", ""],
  google: ["x-goog-api-key", ""],
  openai: ["authorization", "Bearer "],
  "openai-compatible": ["authorization", "Bearer "],
};

export interface Body {
  bytes: Buffer;
  hash: string;
}

async function readError(body: Readable): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const piece of body) {
    bytes = Buffer.concat([bytes, piece]);
    if (bytes.length > ERROR_BODY_BYTES) break;
  }
  return bytes.toString();
}

/** One attempt at a provider: its credentials, its deadlines and the meaning of its failure. */
export class Exchange {
  private readonly controller = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private answering = false;
  private sent = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly post: Post,
    private readonly options: StreamOptions,
  ) {}

  async run<T>(attempt: () => Promise<T>): Promise<T> {
    const { signal } = this.options;
    signal.throwIfAborted();
    const cancel = () => this.controller.abort(signal.reason);
    signal.addEventListener("abort", cancel);
    try {
      return await attempt();
    } catch (thrown) {
      // The first reason stands: a timeout or a cancel, not the broken socket that follows from it.
      this.controller.abort(thrown);
      signal.throwIfAborted();
      const error: unknown = this.controller.signal.reason;
      if (error instanceof ModelError) throw presentable(error, this.endpoint);
      throw this.sent ? presentable(networkFailure(error, this.endpoint), this.endpoint) : error;
    } finally {
      clearTimeout(this.timer);
      signal.removeEventListener("abort", cancel);
    }
  }

  /** Resolves with a successful reply only. `path` follows the base URL, whose own query is kept. */
  async send(path: string, dialectHeaders: Record<string, string>, body: Body): Promise<Reply> {
    const { signal } = this.controller;
    try {
      await this.options.beforeSend?.(body.hash);
    } catch (error) {
      this.controller.abort(error);
    }
    signal.throwIfAborted();
    this.sent = true;
    this.limit("firstByteSeconds", "The model did not begin to answer within");
    const reply = await this.post(this.url(path), this.headers(dialectHeaders), body.bytes, signal);
    if (reply.statusCode >= 300) throw providerFailure(await readError(reply.body), reply.statusCode, reply.headers);
    if (String(reply.headers["content-type"]).includes("text/html")) {
      reply.body.on("error", () => {}).destroy();
      throw new ModelError(
        "fatal",
        "The server answered with a web page. Check the base URL, which usually ends in /v1.",
      );
    }
    return reply;
  }

  /** The model produced something. Pings and comments do not count, or a stalled stream would never end. */
  progress(): void {
    if (this.answering) this.timer?.refresh();
    else this.limit("idleSeconds", "The answer stalled for");
    this.answering = true;
  }

  private limit(setting: "firstByteSeconds" | "idleSeconds", problem: string): void {
    const { provider, [setting]: seconds } = this.endpoint;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const message = `${problem} ${seconds} s. To wait longer, raise providers.${provider}.timeouts.${setting} in habitat.json.`;
      this.controller.abort(new ModelError("transient", message));
    }, seconds * 1000);
  }

  private url(path: string): URL {
    const url = new URL(this.endpoint.baseUrl);
    const [route, query] = path.split("?");
    url.pathname = url.pathname.replace(/\/+$/, "") + route;
    for (const [name, value] of new URLSearchParams(query)) url.searchParams.set(name, value);
    return url;
  }

  private headers(dialectHeaders: Record<string, string>): Record<string, string> {
    const { api, apiKey, headers: configured } = this.endpoint;
    const [keyHeader, prefix] = KEY_HEADERS[api];
    const headers: Record<string, string> = {
      ...dialectHeaders,
      "content-type": "application/json",
      "user-agent": "anima",
    };
    if (apiKey) headers[keyHeader] = prefix + apiKey;
    else delete headers[keyHeader];
    for (const [name, value] of Object.entries(configured)) headers[name.toLowerCase()] = value;
    return headers;
  }
}
