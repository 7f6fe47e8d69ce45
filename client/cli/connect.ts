import WebSocket from "ws";
import { type Connection, readConnection } from "../../deploy/home/connection.ts";
import { animaHome } from "../../deploy/home/paths.ts";
import { HabitatConnection } from "../api/connection.ts";
import { LinkError } from "../api/socket.ts";
import type { SshVoice } from "./ssh.ts";

export interface Client {
  home: string;
  connection: Connection;
  habitat: HabitatConnection;
  /** Aborts when the work is over. */
  closing: AbortSignal;
  sshVoice?: SshVoice;
}

/** Runs `work` against the configured Habitat. One that is not there at the start is an error, not a wait. */
export async function withClient<T>(work: (client: Client) => Promise<T>): Promise<T> {
  const home = animaHome();
  const connection = readConnection(home, "client");
  const habitat = new HabitatConnection({ ...connection, webSocketImpl: WebSocket });
  const closing = new AbortController();
  try {
    await habitat.socket().catch((error) => {
      throw error instanceof LinkError
        ? new LinkError(`${error.message} Is it running? "anima up" starts one here.`)
        : error;
    });
    return await work({ home, connection, habitat, closing: closing.signal });
  } finally {
    closing.abort();
    habitat.close();
  }
}
