// Any user of the remote can connect to a tunnel's port, and can take it once the tunnel is gone. So each tunnel has
// two secrets of its own: the gate lets through only who knocks, and the probe speaks only after the answer. Whoever
// takes a dead port learns a knock that no longer opens anything.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, isIP, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { connect as connectTls } from "node:tls";
import type { Tunnel } from "./link-protocol.ts";

const PATIENCE_MS = 10_000;

/** Whether the peer's next bytes are `secret`. Rejects if it stays silent. */
function hears(socket: Socket, secret: string): Promise<boolean> {
  const expected = Buffer.from(secret);
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("The tunnel does not answer.")), PATIENCE_MS).unref();
    const settle = (heard: boolean): void => {
      clearTimeout(timer);
      socket.off("readable", read).off("close", refuse);
      resolve(heard);
    };
    const refuse = () => settle(false);
    const read = (): void => {
      const bytes: Buffer | null = socket.read(expected.length);
      if (bytes) settle(bytes.length === expected.length && timingSafeEqual(bytes, expected));
    };
    socket.on("readable", read).on("close", refuse);
  });
}

/** A connection that leads to the Habitat, or `undefined` if the port is no longer this tunnel's. */
export async function enterTunnel({ port, knock, answer }: Tunnel, signal?: AbortSignal): Promise<Socket | undefined> {
  const socket = connect({ host: "127.0.0.1", port, noDelay: true, signal }).on("error", () => {});
  socket.write(knock);
  let ours = false;
  try {
    ours = await hears(socket, answer);
    signal?.throwIfAborted();
    return ours ? socket : undefined;
  } finally {
    if (!ours) socket.destroy();
  }
}

/** The near end of one tunnel. It passes bytes to the Habitat unread, adding TLS if the address asks for it. */
export async function openGate(habitatUrl: string): Promise<Tunnel & { close(): void }> {
  const url = new URL(habitatUrl);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const dial = (): Socket =>
    url.protocol === "https:"
      ? connectTls({ host, port: Number(url.port || 443), servername: isIP(host) ? undefined : host })
      : connect({ host, port: Number(url.port || 80) });
  const secret = () => randomBytes(32).toString("hex");
  const [knock, answer] = [secret(), secret()];
  const visitors = new Set<Socket>();
  const server = createServer({ noDelay: true }, async (visitor) => {
    visitors.add(visitor);
    visitor.on("error", () => {}).on("close", () => visitors.delete(visitor));
    if (!(await hears(visitor, knock).catch(() => false))) return void visitor.destroy();
    visitor.write(answer);
    // `pipeline` throws on a stream that is already closed.
    if (visitor.destroyed) return;
    pipeline(visitor, dial().setNoDelay(), visitor, () => visitor.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    knock,
    answer,
    close() {
      server.close();
      for (const visitor of visitors) visitor.destroy();
    },
  };
}
