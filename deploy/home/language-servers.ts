import { z } from "zod";
import { readConfig } from "./config-file.ts";
import { configPath } from "./connection.ts";

const json = z.record(z.string(), z.unknown());

const server = z.strictObject({
  command: z.array(z.string().min(1)).min(1).optional(),
  /** From a file name's ending to the protocol's language id. */
  extensions: z.record(z.string().regex(/^\.[\w.+-]+$/), z.string().min(1)).optional(),
  projectFiles: z.array(z.string().min(1)).optional(),
  env: z.record(z.string(), z.string()).optional(),
  initializationOptions: json.optional(),
  settings: json.optional(),
});
export type ServerConfig = z.infer<typeof server>;

const config = z.object({
  languageServers: z.union([z.literal(false), z.record(z.string(), z.union([z.literal(false), server]))]).default({}),
  diagnosticsSeconds: z.number().min(0).max(60).default(3),
  languageServerIdleSeconds: z.number().positive().max(86_400).default(600),
});
export type LanguageConfig = z.infer<typeof config>;

/** Only the machine's user defines servers: nothing is read from a repository. */
export const readLanguageConfig = (home: string): LanguageConfig => readConfig(configPath(home, "probe"), config);

export const languageServersOff = (): boolean => process.env.ANIMA_LANGUAGE_SERVERS === "off";
