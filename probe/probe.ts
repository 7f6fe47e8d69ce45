import WebSocket from "ws";
import { stayConnected } from "../client/api/socket.ts";
import { hasCode } from "../domain/errors.ts";
import { OUTPOST_OPERATIONS } from "../domain/outpost/protocol.ts";
import { endLeftoversInHome } from "./leftovers.ts";
import type { Way } from "./routes.ts";
import { Station, type StationOptions } from "./station.ts";

export interface ProbeOptions extends StationOptions {
  signal: AbortSignal;
  /** On an SSH host, where the way to the Habitat changes: calls `serve` once for each connection. */
  follow?(serve: (way: Way, signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void>;
  onAttached(instanceId: string): void;
  /** Called once for each new reason why the probe is not attached. */
  onProblem(problem: string): void;
}

/** Serves a Habitat until `signal` aborts, or until it fails in a way that waiting cannot mend. */
export async function runProbe(options: ProbeOptions): Promise<void> {
  const { connection, signal, onAttached, onProblem } = options;
  await endLeftoversInHome(options.home);
  const hangUp = new AbortController();
  let station: Promise<Station> | undefined;
  let lastProblem: string | undefined;

  const serve = (way: Way, until: AbortSignal, onLost?: () => void) =>
    stayConnected(
      {
        ...connection,
        ...way,
        signal: until,
        retryOn: (error) => hasCode(error, "CONFLICT") || hasCode(error, "STORAGE_ERROR"),
        onRetry(problem) {
          if (problem !== lastProblem) onProblem(problem);
          lastProblem = problem;
          onLost?.();
        },
      },
      async (socket) => {
        const { habitat } = await socket.request<{ habitat: { id: string } }>(OUTPOST_OPERATIONS.habitat);
        const current = await station;
        if (signal.aborted) return;
        // Another Habitat may have taken over the address.
        if (!station || current?.habitatId !== habitat.id) {
          station = Promise.resolve(current?.close()).then(() => Station.open(habitat.id, options));
        }
        await (await station).attach(socket, (instanceId) => {
          lastProblem = undefined;
          onAttached(instanceId);
        });
      },
    );
  const serveOnce = async (way: Way, until: AbortSignal): Promise<void> => {
    const over = new AbortController();
    const end = () => over.abort();
    until.addEventListener("abort", end);
    if (!until.aborted) await serve(way, over.signal, end);
  };
  const serving =
    options.follow?.(serveOnce, hangUp.signal) ??
    serve({ habitatUrl: connection.habitatUrl, webSocketImpl: WebSocket }, hangUp.signal);
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  try {
    if (!signal.aborted) await Promise.race([serving, stopped]);
  } finally {
    // The link stays up while the station closes, to carry the results of the calls that this stops.
    await (await station?.catch(() => undefined))?.close();
    hangUp.abort();
  }
}
