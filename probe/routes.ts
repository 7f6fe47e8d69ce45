// The ways from an SSH host to its Habitat. Each is a private file, written by a client's link and read by the probe.
import { readdirSync, rmSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import WebSocket from "ws";
import { z } from "zod";
import type { SocketOptions } from "../client/api/socket.ts";
import { readConfig, writePrivateFile } from "../deploy/home/config-file.ts";
import { privateFolder } from "../deploy/home/paths.ts";
import { probeFiles } from "../deploy/home/probe-files.ts";
import { enterTunnel } from "../deploy/ssh/gate.ts";
import { tunnel } from "../deploy/ssh/link-protocol.ts";

const route = z.object({ habitatUrl: z.string().optional(), tunnel: tunnel.optional() });
export type Route = z.infer<typeof route>;
/** Good for one connection. */
export type Way = Pick<SocketOptions, "habitatUrl" | "webSocketImpl">;

const DIRECT_PATIENCE_MS = 2500;
const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 3000;

/** From another machine, the same address may lead to another Habitat, which must never see the token. */
async function leadsTo(habitatUrl: string, habitatId: string): Promise<boolean> {
  const { get } = process.getBuiltinModule(habitatUrl.startsWith("https:") ? "node:https" : "node:http");
  return new Promise((resolve) => {
    get(`${habitatUrl}/healthz`, { agent: false, signal: AbortSignal.timeout(DIRECT_PATIENCE_MS) }, (response) => {
      resolve(response.headers["anima-habitat"] === habitatId);
      response.destroy();
    }).on("error", () => resolve(false));
  });
}

/** `undefined` if the route does not lead to this Habitat. Rejects if a tunnel stays silent. */
export async function openWay({ habitatUrl, tunnel }: Route, habitatId: string, signal?: AbortSignal) {
  if (!habitatUrl) return undefined;
  if (!tunnel) return (await leadsTo(habitatUrl, habitatId)) ? { habitatUrl, webSocketImpl: WebSocket } : undefined;
  const socket = await enterTunnel(tunnel, signal);
  if (!socket) return undefined;
  class Tunnelled extends WebSocket {
    constructor(url: string, protocol: string) {
      super(url, protocol, { createConnection: () => socket });
    }
  }
  // The tunnel's far end adds the TLS.
  return { habitatUrl: habitatUrl.replace(/^https:/, "http:"), webSocketImpl: Tunnelled };
}

export class Routes {
  readonly #folder: string;

  constructor(
    home: string,
    private readonly habitatId: string,
  ) {
    this.#folder = privateFolder(probeFiles(home, habitatId).folder, "routes");
  }

  /** Newest first. */
  #names(): string[] {
    return readdirSync(privateFolder(this.#folder))
      .filter((name) => name.endsWith(".json"))
      .sort()
      .reverse();
  }

  #remove(name: string): void {
    rmSync(join(this.#folder, name), { force: true });
  }

  /** A tunnel replaces its client's earlier one. There is one direct route. Returns what removes the new route. */
  add(added: Route, clientId: string): () => void {
    const name = added.tunnel ? `tunnel-${Date.now()}-${clientId}.json` : "direct.json";
    const replaced = this.#names().filter((old) => old.includes(clientId) && old !== name);
    writePrivateFile(join(this.#folder, name), JSON.stringify(added));
    for (const old of replaced) this.#remove(old);
    return () => this.#remove(name);
  }

  async #choose(signal: AbortSignal): Promise<{ name: string; way: Way } | undefined> {
    for (const name of this.#names()) {
      try {
        const candidate = readConfig(join(this.#folder, name), route);
        const way = await openWay(candidate, this.habitatId, signal);
        if (way) return { name, way };
        if (candidate.tunnel) this.#remove(name);
      } catch {
        // A silent tunnel may yet recover.
      }
      if (signal.aborted) break;
    }
    return undefined;
  }

  /**
   * Runs `serve` over a route that works, and again whenever it resolves. Resolves on abort, or once there has been
   * no direct route and no tunnel for `lingerMs`.
   */
  async follow(serve: (way: Way, signal: AbortSignal) => Promise<void>, lingerMs: number, signal: AbortSignal) {
    let round = new AbortController();
    let inUse: string | undefined;
    // A replaced tunnel may be dead without anyone here having been told.
    const watcher = watch(this.#folder, () => {
      if (!inUse || !this.#names().includes(inUse)) round.abort();
    }).on("error", () => {});
    const stop = () => round.abort();
    signal.addEventListener("abort", stop);
    let lastServed = performance.now();
    try {
      for (let delayMs = FIRST_DELAY_MS; !signal.aborted; delayMs = Math.min(delayMs * 2, MAX_DELAY_MS)) {
        round = new AbortController();
        const chosen = await this.#choose(round.signal);
        if (chosen) {
          inUse = chosen.name;
          const since = performance.now();
          await serve(chosen.way, round.signal);
          inUse = undefined;
          lastServed = performance.now();
          if (lastServed - since > delayMs) delayMs = FIRST_DELAY_MS;
        } else if (performance.now() - lastServed > lingerMs && !this.#names().includes("direct.json")) return;
        await pause(delayMs, undefined, { signal: round.signal }).catch(() => {});
      }
    } finally {
      signal.removeEventListener("abort", stop);
      watcher.close();
    }
  }
}
