import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export type WireReply = (response: ServerResponse) => void;

export const frames = (events: unknown[]) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");

const begin = (response: ServerResponse) => response.writeHead(200, { "content-type": "text/event-stream" });

export const sse =
  (...events: unknown[]): WireReply =>
  (response) =>
    begin(response).end(frames(events));

/** Sends the events, then breaks the connection. */
export const broken =
  (...events: unknown[]): WireReply =>
  (response) =>
    begin(response).write(frames(events), () => response.destroy());

/** Sends the events, then only `ping` for as long as the client stays. */
export const stalled =
  (ping: string, ...events: unknown[]): WireReply =>
  (response) => {
    begin(response).write(frames(events));
    const timer = setInterval(() => response.write(ping), 5);
    response.on("close", () => clearInterval(timer));
  };

export const json =
  (status: number, body: unknown, headers = {}): WireReply =>
  (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

/** A loopback server that gives the replies in order and repeats the last. It closes with the test. */
export async function wireServer(...replies: WireReply[]) {
  const requests: {
    url?: string;
    headers: IncomingHttpHeaders;
    raw: string;
    body: ReturnType<typeof JSON.parse>;
    port?: number;
  }[] = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    requests.push({
      url: request.url,
      headers: request.headers,
      raw,
      body: JSON.parse(raw),
      port: request.socket.remotePort,
    });
    (replies[requests.length - 1] ?? replies.at(-1))?.(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, origin: `http://127.0.0.1:${port}`, url: `http://127.0.0.1:${port}/v1`, requests };
}
