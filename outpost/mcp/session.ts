import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport, SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, McpError, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import { clip, plainText } from "../../domain/text.ts";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import type { GroupWatcher } from "../terminal/groups.ts";
import type { Prepared } from "./prepare.ts";
import { ProcessTransport } from "./process-transport.ts";
import { callResult, resultText, type ToolList, usableTools } from "./tools.ts";

const START_TIMEOUT_MS = 30_000;
const CALL_TIMEOUT_MS = 10 * 60_000;
const PING_TIMEOUT_MS = 10_000;
const FAREWELL_MS = 500;
const MAX_PAGES = 50;

/** The SDK's own schema would refuse every tool over one. */
const toolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

export interface SessionListener {
  listed(list: ToolList): void;
  /** At most once, and never after `close`. */
  failed(reason: string): void;
}

/** One connection to a server, from its start to its end. */
export class Session {
  /** Never rejects. By then the listener has the tools or the failure, unless it was closed. */
  readonly opened: Promise<void>;
  #client: Client | undefined;
  #transport: Transport | undefined;
  #failure: string | undefined;
  #closing: Promise<void> | undefined;
  #settle = () => {};
  #checking = false;
  #listing: Promise<void> = Promise.resolve();
  #listAwaited = false;

  constructor(
    transport: string,
    private readonly prepared: Prepared,
    private readonly listener: SessionListener,
    private readonly watcher?: GroupWatcher,
  ) {
    const timer = setTimeout(() => this.#fail(`It was not ready in ${START_TIMEOUT_MS / 1000} s.`), START_TIMEOUT_MS);
    this.opened = new Promise<void>((resolve) => {
      this.#settle = resolve;
      this.#open(transport).then(resolve, (error) => this.#fail(error));
    }).then(() => clearTimeout(timer));
  }

  async #open(transport: string): Promise<void> {
    const client = await this.#reach(transport);
    client.onclose = () => this.#fail("The connection closed.");
    client.onerror = (error) => this.#doubt(client, error);
    if (!client.getServerCapabilities()?.tools) return this.listener.listed(usableTools([]));
    // A list that cannot be read again leaves the earlier one.
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.#relist(client).catch(() => {}));
    await this.#relist(client);
  }

  async #reach(transport: string): Promise<Client> {
    if (transport === "stdio") return this.#connect(new ProcessTransport(this.prepared, this.watcher));
    if (!/^https?:/i.test(this.prepared.url) || !URL.canParse(this.prepared.url)) {
      throw new Error("Its `url` is not an http: or https: address.");
    }
    const url = new URL(this.prepared.url);
    if (url.username || url.password) throw new Error("Move the credentials in its `url` to `headers`.");
    const options = { requestInit: { headers: this.prepared.headers } };
    const overSse = () => this.#connect(new SSEClientTransport(url, options));
    if (transport === "sse") return overSse();
    return this.#connect(new StreamableHTTPClientTransport(url, options)).catch((error: unknown) => {
      // The statuses by which the protocol recognises a server that has only SSE.
      if (!(error instanceof StreamableHTTPError && [400, 404, 405].includes(error.code ?? 0))) throw error;
      return overSse().catch(() => Promise.reject(error));
    });
  }

  async #connect(transport: Transport): Promise<Client> {
    await this.#client?.close().catch(() => {});
    if (this.#closing) throw new Error("Stopped.");
    const client = new Client({ name: "anima", version: "1" });
    this.#client = client;
    this.#transport = transport;
    await client.connect(transport);
    return client;
  }

  /** One listing at a time, and one more for any number of changes meanwhile. */
  #relist(client: Client): Promise<void> {
    if (this.#listAwaited) return this.#listing;
    this.#listAwaited = true;
    const list = async () => {
      this.#listAwaited = false;
      let tools: unknown[] = [];
      for (let pages = 0, cursor: string | undefined; pages === 0 || cursor; pages++) {
        if (pages === MAX_PAGES) throw new Error("Its list of tools does not end.");
        const page = await client.request({ method: "tools/list", params: { cursor } }, toolPage);
        tools = tools.concat(this.prepared.secrets.inListing(page.tools));
        cursor = page.nextCursor ?? undefined;
      }
      if (!this.#closing) this.listener.listed(usableTools(tools));
    };
    this.#listing = this.#listing.then(list, list);
    return this.#listing;
  }

  /** HTTP has no connection whose end would tell that the server has gone, so a call would wait in vain. */
  #doubt(client: Client, cause: Error): void {
    if (cause instanceof SseError) this.#fail(cause);
    if (this.#checking || this.#closing || this.#transport instanceof ProcessTransport) return;
    this.#checking = true;
    client
      .ping({ timeout: PING_TIMEOUT_MS })
      .catch((error) => {
        if (!(error instanceof McpError) || error.code === ErrorCode.RequestTimeout) this.#fail(error);
      })
      .finally(() => {
        this.#checking = false;
      });
  }

  #explain(error: unknown): string {
    const status = error instanceof StreamableHTTPError && (error.code ?? 0) > 0 ? `HTTP ${error.code}: ` : "";
    // A network error's message may hold the address that an expanded host name led to.
    const cause = error instanceof Error && (error.cause as NodeJS.ErrnoException | undefined)?.code;
    return clip(
      plainText(this.prepared.secrets.inError(status + messageOf(error) + (cause ? ` (${cause})` : ""))),
      1000,
    );
  }

  #fail(error: unknown): void {
    if (this.#closing) return;
    const process = this.#transport instanceof ProcessTransport ? this.#transport : undefined;
    this.#failure = plainText(`${this.#explain(process?.ending ?? error)}\n${process?.lastWords ?? ""}`).trim();
    void this.close();
    this.listener.failed(this.#failure);
  }

  async call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<ToolResult> {
    if (!this.#client || this.#closing) return failure(`Not run. ${this.#failure ?? "The MCP server was stopped."}`);
    try {
      const request = { method: "tools/call", params: { name, arguments: args } };
      const { ok, output } = resultText(
        await this.#client.request(request, callResult, { signal, timeout: CALL_TIMEOUT_MS }),
      );
      const { inText, inError } = this.prepared.secrets;
      return { ok, output: ok ? inText(output) : inError(output) };
    } catch (error) {
      signal.throwIfAborted();
      if (!this.#closing) return failure(this.#explain(error));
      const output = `The MCP server stopped during the call, so its outcome is unknown. ${this.#failure ?? ""}`;
      return { ok: false, interrupted: true, output: output.trim() };
    }
  }

  close(): Promise<void> {
    // Set before the transport closes, which calls back at once.
    this.#closing ??= Promise.resolve().then(async () => {
      this.#settle();
      const transport = this.#transport;
      if (transport instanceof StreamableHTTPClientTransport && !this.#failure) {
        const timer = setTimeout(() => void transport.close(), FAREWELL_MS);
        await transport.terminateSession().catch(() => {});
        clearTimeout(timer);
      }
      await transport?.close().catch(() => {});
    });
    return this.#closing;
  }
}
