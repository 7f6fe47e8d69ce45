import { type ModelSettings, modelBaseUrl, modelName, type Price } from "../../../domain/model/settings.ts";
import type { ModelApi } from "../../../domain/model/types.ts";
import { ModelError } from "./port.ts";

interface Preset {
  api: ModelApi;
  baseUrl?: string;
  /** Only a hosted service has these, and the catalogue knows it by the preset's name. */
  keyVariables?: string[];
}

export const PRESETS = new Map<string, Preset>([
  ["anthropic", { api: "anthropic", baseUrl: "https://api.anthropic.com/v1", keyVariables: ["ANTHROPIC_API_KEY"] }],
  ["openai", { api: "openai", baseUrl: "https://api.openai.com/v1", keyVariables: ["OPENAI_API_KEY"] }],
  [
    "google",
    {
      api: "google",
      baseUrl: "https://generativelanguage.googleapis.com/v1beta",
      keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    },
  ],
  [
    "deepseek",
    { api: "openai-compatible", baseUrl: "https://api.deepseek.com/v1", keyVariables: ["DEEPSEEK_API_KEY"] },
  ],
  [
    "openrouter",
    { api: "openai-compatible", baseUrl: "https://openrouter.ai/api/v1", keyVariables: ["OPENROUTER_API_KEY"] },
  ],
  ["ollama", { api: "openai-compatible", baseUrl: "http://127.0.0.1:11434/v1" }],
  ["openai-compatible", { api: "openai-compatible" }],
]);

/** A local model on a CPU can read a long prompt for many minutes before it writes anything. */
const FIRST_BYTE_SECONDS = 900;
const IDLE_SECONDS = 300;

const NO_MODEL = `No model is chosen. Set one up in the workbench, or start the Habitat with one of:
  ANIMA_MODEL=anthropic/claude-sonnet-4-5 ANIMA_MODEL_API_KEY=...
  ANIMA_MODEL=openai-compatible/MODEL ANIMA_MODEL_BASE_URL=http://127.0.0.1:8080/v1
or put "model": "provider/model" in habitat.json under ANIMA_HOME (default ~/.anima).`;

/** What is known about a model, secrets aside. */
export interface Profile {
  provider: string;
  id: string;
  api: ModelApi;
  baseUrl: string | undefined;
  /** The hosted service at that address. Absent for any other server, whose limits and prices may differ. */
  service: string | undefined;
  context: number | undefined;
  maxOutput: number | undefined;
  price: Price | undefined;
}

export interface Endpoint extends Profile {
  baseUrl: string;
  apiKey: string | undefined;
  headers: Record<string, string>;
  firstByteSeconds: number;
  idleSeconds: number;
}

export function splitName(name: string): { provider: string; id: string } {
  const slash = name.indexOf("/");
  return { provider: name.slice(0, slash), id: name.slice(slash + 1) };
}

const unset = (message: string) => new ModelError("not_configured", message);
const originOf = (url: string | undefined) => url && new URL(url).origin;

/** The settings, with the environment laid over them. */
export class Providers {
  constructor(
    private readonly settings: ModelSettings,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  get defaultName(): string | undefined {
    return this.variable("ANIMA_MODEL") ?? this.settings.model;
  }

  choose(name: string | null): string {
    const chosen = name ?? this.defaultName;
    if (chosen === undefined) throw unset(NO_MODEL);
    return chosen;
  }

  names(): string[] {
    const listed = Object.entries(this.settings.providers ?? {}).flatMap(([provider, { models = {} }]) =>
      Object.keys(models).map((id) => `${provider}/${id}`),
    );
    return [...new Set([this.defaultName, this.settings.model, ...listed])].filter((name) => name !== undefined);
  }

  profile(name: string): Profile {
    if (!modelName.safeParse(name).success) {
      throw unset(`"${name}" is not a model name. Write it as provider/model, such as anthropic/claude-sonnet-4-5.`);
    }
    const { provider, id } = splitName(name);
    const stored = this.settings.providers?.[provider];
    const baseUrl = this.overriddenUrl(provider) ?? this.storedUrl(provider);
    const service = [...PRESETS].find(([, p]) => p.keyVariables && originOf(p.baseUrl) === originOf(baseUrl))?.[0];
    const { context, maxOutput, price } = stored?.models?.[id] ?? {};
    const overridden = this.overriddenContext(provider);
    return {
      provider,
      id,
      api: stored?.api ?? PRESETS.get(provider)?.api ?? "openai-compatible",
      baseUrl,
      service,
      context: name === this.defaultName ? (overridden ?? context) : (context ?? overridden),
      maxOutput,
      price,
    };
  }

  /** Reads the key, so it is only for a model that the user has chosen. */
  endpoint(name: string): Endpoint {
    const profile = this.profile(name);
    const { provider, baseUrl, service } = profile;
    const stored = this.settings.providers?.[provider];
    const howToSet = (variable: string, field: string) =>
      `${this.isOverridden(provider) ? `${variable}, or ` : ""}providers.${provider}.${field} in habitat.json`;
    if (baseUrl === undefined) {
      const problem =
        stored || PRESETS.has(provider)
          ? `The provider "${provider}" has no address.`
          : `"${provider}" is not a built-in provider (${[...PRESETS.keys()].join(", ")}), so it needs an address.`;
      throw unset(`${problem} Set ${howToSet("ANIMA_MODEL_BASE_URL", "baseUrl")}, such as http://127.0.0.1:8080/v1.`);
    }
    // Stored secrets belong to the stored address, and the usual variable to the service's own.
    const secrets = originOf(baseUrl) === originOf(this.storedUrl(provider) ?? baseUrl) ? stored : undefined;
    const usual = (service === provider && PRESETS.get(provider)?.keyVariables) || [];
    const apiKey =
      this.override(provider, "ANIMA_MODEL_API_KEY") ||
      secrets?.apiKey?.trim() ||
      usual.map((variable) => this.variable(variable)).find(Boolean);
    if (service && !apiKey && !secrets?.headers) {
      const variables = usual.map((variable) => `${variable}, `).join("");
      throw unset(
        `The provider "${provider}" has no key. Set ${variables}${howToSet("ANIMA_MODEL_API_KEY", "apiKey")}.`,
      );
    }
    return {
      ...profile,
      baseUrl,
      apiKey,
      headers: secrets?.headers ?? {},
      firstByteSeconds: stored?.timeouts?.firstByteSeconds ?? FIRST_BYTE_SECONDS,
      idleSeconds: stored?.timeouts?.idleSeconds ?? IDLE_SECONDS,
    };
  }

  /** The variables that replace parts of this provider's settings. */
  overrides(provider: string): string[] {
    const variables = ["ANIMA_MODEL_BASE_URL", "ANIMA_MODEL_API_KEY", "ANIMA_MODEL_CONTEXT"];
    return variables.filter((name) => this.override(provider, name));
  }

  private storedUrl(provider: string): string | undefined {
    const stored = this.settings.providers?.[provider];
    return stored?.baseUrl ?? (PRESETS.get(provider) ?? (stored?.api && PRESETS.get(stored.api)))?.baseUrl;
  }

  private overriddenUrl(provider: string): string | undefined {
    const url = this.override(provider, "ANIMA_MODEL_BASE_URL");
    if (url === undefined || modelBaseUrl.safeParse(url).success) return url;
    throw unset("ANIMA_MODEL_BASE_URL must start with http:// or https://, such as http://127.0.0.1:8080/v1.");
  }

  private overriddenContext(provider: string): number | undefined {
    const tokens = this.override(provider, "ANIMA_MODEL_CONTEXT");
    if (tokens === undefined) return undefined;
    if (/^[1-9]\d{0,11}$/.test(tokens)) return Number(tokens);
    throw unset(`ANIMA_MODEL_CONTEXT must be a number of tokens, such as 32768, not "${tokens}".`);
  }

  private isOverridden(provider: string): boolean {
    return this.variable("ANIMA_MODEL")?.startsWith(`${provider}/`) ?? false;
  }

  private override(provider: string, name: string): string | undefined {
    return this.isOverridden(provider) ? this.variable(name) : undefined;
  }

  private variable(name: string): string | undefined {
    return this.env[name]?.trim() || undefined;
  }
}
