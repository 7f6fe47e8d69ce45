import { join } from "node:path";
import { z } from "zod";
import { AnimaError } from "../../domain/errors.ts";
import { readConfig, updateConfig } from "./config-file.ts";

export const DEFAULT_PORT = 2658;

export interface Connection {
  habitatUrl: string;
  token: string;
}

const connectionFile = z.looseObject({ habitatUrl: z.string().optional(), token: z.string().optional() });

type Program = "client" | "probe";
export const configPath = (home: string, program: Program | "habitat"): string => join(home, `${program}.json`);

export function normaliseHabitatUrl(text: string): string {
  const url = URL.parse(text.trim());
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new AnimaError("BAD_INPUT", `"${text}" is not a Habitat URL. It looks like http://127.0.0.1:${DEFAULT_PORT}`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

/** A flag beats the environment, which beats the file. A probe with no file of its own uses the client's. */
export function readConnection(home: string, program: Program, flagUrl?: string): Connection {
  const own = readConfig(configPath(home, program), connectionFile);
  const file =
    program === "probe" && !own.token ? { ...readConfig(configPath(home, "client"), connectionFile), ...own } : own;
  const habitatUrl = flagUrl || process.env.ANIMA_HABITAT_URL || file.habitatUrl || `http://127.0.0.1:${DEFAULT_PORT}`;
  const token = (process.env.ANIMA_TOKEN || file.token)?.trim();
  if (!token) {
    throw new AnimaError(
      "UNAUTHENTICATED",
      `No token for the Habitat. Start one here with "anima up", or create a token on it with "anima token create --role ${program === "probe" ? "outpost" : "operator"}" and then set ANIMA_TOKEN, or ${program === "probe" ? `"token" in ${configPath(home, program)}` : 'run "anima-client config --habitat-url URL --token TOKEN"'}.`,
    );
  }
  return { habitatUrl: normaliseHabitatUrl(habitatUrl), token };
}

export const saveConnection = (home: string, program: Program, connection: Partial<Connection>): void =>
  updateConfig(configPath(home, program), connection);
