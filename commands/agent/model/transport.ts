import type { Agent as HttpAgent } from "node:http";
import type { Readable } from "node:stream";
import type * as Undici from "undici";
import { hasCode } from "../../../domain/errors.ts";
import type { ResponseHeaders } from "./failures.ts";

export interface Reply {
  statusCode: number;
  headers: ResponseHeaders;
  body: Readable;
}

export type Post = (url: URL, headers: Record<string, string>, body: Buffer, signal: AbortSignal) => Promise<Reply>;

const LOOPBACK = /^(127(\.\d+){3}|0\.0\.0\.0|\[::1\]|(.+\.)?localhost)$/;
/** `timeout` only closes idle sockets; it is also what makes Node obey a server's shorter keep-alive hint. */
const POOL = { keepAlive: true, timeout: 30_000 };

/** Sets no deadline of its own, unlike `fetch` with its 300 seconds, and follows no redirect. */
export function createPost(env: NodeJS.ProcessEnv): Post {
  const httpProxy = env.http_proxy || env.HTTP_PROXY || "";
  const httpsProxy = env.https_proxy || env.HTTPS_PROXY || httpProxy;
  const agents = new Map<string, HttpAgent>();
  let proxy: Promise<Undici.Dispatcher> | undefined;

  async function openProxy(): Promise<Undici.Dispatcher> {
    const { EnvHttpProxyAgent } = (await import("undici")).default as unknown as typeof Undici;
    const withScheme = (address: string) => (address && !address.includes("://") ? `http://${address}` : address);
    return new EnvHttpProxyAgent({
      httpProxy: withScheme(httpProxy),
      httpsProxy: withScheme(httpsProxy),
      noProxy: env.no_proxy || env.NO_PROXY || "",
      // Most proxies allow CONNECT to port 443 only, so plain HTTP is forwarded instead.
      proxyTunnel: false,
    });
  }

  return async (url, headers, body, signal) => {
    const secure = url.protocol === "https:";
    if ((secure ? httpsProxy : httpProxy) && !LOOPBACK.test(url.hostname)) {
      proxy ??= openProxy();
      const target = { origin: url.origin, path: url.pathname + url.search };
      return (await proxy).request({
        ...target,
        method: "POST",
        headers,
        body,
        signal,
        headersTimeout: 0,
        bodyTimeout: 0,
      });
    }
    // An `import` of node:http would load its WebSocket too, and with it all of Node's own undici.
    const { Agent, request } = secure ? process.getBuiltinModule("node:https") : process.getBuiltinModule("node:http");
    const agent = agents.getOrInsertComputed(url.protocol, () => new Agent(POOL));
    const send = () =>
      new Promise<Reply>((resolve, reject) => {
        let answered = false;
        const outgoing = request(url, { method: "POST", headers, agent, signal }, (reply) => {
          answered = true;
          resolve({ statusCode: reply.statusCode ?? 0, headers: reply.headers, body: reply });
        });
        outgoing.on("error", (error) => {
          // A server may close a pooled socket just as it is reused; llama.cpp does so after every stream.
          const stale = outgoing.reusedSocket && !answered && (hasCode(error, "ECONNRESET") || hasCode(error, "EPIPE"));
          if (stale && !signal.aborted) resolve(send());
          else reject(error);
        });
        outgoing.end(body);
      });
    return send();
  };
}
