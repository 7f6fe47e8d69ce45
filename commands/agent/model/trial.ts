// Settings that are not saved yet: checking them, trying them, and asking their server what it offers.
import { json } from "node:stream/consumers";
import { z } from "zod";
import { AnimaError } from "../../../domain/errors.ts";
import { modelBaseUrl, type ProviderSettings } from "../../../domain/model/settings.ts";
import { askAside } from "../aside.ts";
import { Exchange } from "./exchange.ts";
import { createModels } from "./models.ts";
import { ModelError } from "./port.ts";
import { type Endpoint, PRESETS, Providers } from "./providers.ts";
import type { Post } from "./transport.ts";

const TEST_SECONDS = 60;
const LIST_SECONDS = 10;
const LIST_BYTES = 16 * 1024 * 1024;

const text = z.string().trim();
const providerInput = z.object({
  name: text.regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "A provider's name is up to 64 letters, digits and . _ -"),
  baseUrl: text
    .pipe(modelBaseUrl)
    .refine((url) => !/[?#]|\/\/[^/]*@/.test(url), "A base URL with a password or a query belongs in habitat.json")
    .transform((url) => new URL(url).href.replace(/\/+$/, ""))
    .nullish(),
  apiKey: text.regex(/^[!-~]{0,4096}$/, "An API key has no spaces or unusual characters. Copy it again").nullish(),
  model: text.regex(/^.{0,200}$/, "A model's id is one line of at most 200 characters").nullish(),
  contextTokens: z.int().positive("The context window is a number of tokens above zero").nullish(),
});

/** One provider as a form describes it, laid over what is saved under its name. */
export class Trial {
  readonly name: string;
  readonly provider: ProviderSettings;
  private readonly id: string | undefined;
  private readonly env: NodeJS.ProcessEnv;

  constructor(input: unknown, saved: Record<string, ProviderSettings> | undefined, env: NodeJS.ProcessEnv) {
    const { data, error } = providerInput.safeParse(input);
    if (!data) throw new AnimaError("BAD_INPUT", `${error.issues[0]?.message}.`);
    const old = saved?.[data.name];
    const baseUrl = data.baseUrl ?? old?.baseUrl ?? PRESETS.get(data.name)?.baseUrl;
    if (!baseUrl) throw new AnimaError("BAD_INPUT", "Give the server's base URL, such as http://127.0.0.1:8080/v1.");
    const apiKey = data.apiKey ?? old?.apiKey;
    if (apiKey && typeof data.apiKey !== "string" && baseUrl !== old?.baseUrl) {
      throw new AnimaError("BAD_INPUT", "The base URL changed, so type the API key again.");
    }
    this.name = data.name;
    this.id = data.model || undefined;
    const model = this.id && { [this.id]: { context: data.contextTokens ?? undefined } };
    this.provider = { baseUrl, apiKey: apiKey || undefined, models: { ...old?.models, ...model } };
    // Without ANIMA_MODEL its companions do nothing, so the form's values are the ones tried.
    this.env = { ...env, ANIMA_MODEL: undefined };
  }

  private get settings() {
    return { providers: { [this.name]: this.provider } };
  }

  /** The model's full name. Refuses settings that could not make a request. */
  usableModel(): string {
    if (!this.id) throw new AnimaError("BAD_INPUT", "Choose a model.");
    this.endpoint();
    return `${this.name}/${this.id}`;
  }

  private endpoint(): Endpoint {
    try {
      return new Providers(this.settings, this.env).endpoint(`${this.name}/${this.id ?? "models"}`);
    } catch (cause) {
      throw new AnimaError("BAD_INPUT", "This provider needs an API key.", { cause });
    }
  }

  /** Gives the milliseconds that one short answer took. */
  async test(): Promise<number> {
    const name = this.usableModel();
    const models = createModels({
      settings: async () => this.settings,
      env: this.env,
      loadBlob: async () => undefined,
    });
    const signal = AbortSignal.timeout(TEST_SECONDS * 1000);
    const started = Date.now();
    try {
      await askAside({ models }, name, "Reply with the one word OK.", "Are you there?", signal);
      return Date.now() - started;
    } catch (error) {
      if (signal.aborted) {
        throw new AnimaError("MODEL_ERROR", `No answer in ${TEST_SECONDS} s. A local model may still be loading.`);
      }
      if (!(error instanceof ModelError)) throw error;
      const unreached = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN/.test(error.message);
      const hint = unreached ? "\nCheck that the server is running, and that the Habitat's machine can reach it." : "";
      throw new AnimaError("MODEL_ERROR", error.message + hint);
    }
  }

  /** The server's own list; failing that, the catalogue's for a hosted service. */
  async suggestions(): Promise<string[]> {
    const listed = await (async () => serverModels(this.endpoint()))().catch(() => []);
    if (listed.length > 0) return listed;
    const { service } = new Providers(this.settings, this.env).profile(`${this.name}/models`);
    if (!service) return [];
    const { findProvider } = await import("@pydantic/genai-prices");
    const { models = [] } = findProvider({ providerId: service }) ?? {};
    return models
      .filter(({ id, deprecated, context_window }) => context_window && !deprecated && canChat(service, id))
      .map(({ id }) => id)
      .reverse();
  }
}

/** The catalogue also prices other media, fine-tuning, and the Claude models that Google sells through Vertex. */
const canChat = (service: string, id: string): boolean =>
  !/audio|realtime|transcribe|tts|image|embedding|live|^ft:/.test(id) &&
  !(service === "google" && id.startsWith("claude"));

const listing = z.union([
  z.object({ data: z.array(z.object({ id: z.string() })) }).transform(({ data }) => data.map(({ id }) => id)),
  z
    .object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name.replace(/^models\//, ""))),
]);

async function serverModels(endpoint: Endpoint): Promise<string[]> {
  // In the bundle, a CommonJS package loaded this way has only its default export.
  const { Agent, request } = (await import("undici")).default;
  const dispatcher = new Agent({ maxResponseSize: LIST_BYTES });
  const get: Post = (url, headers, _, signal) => request(url, { headers, signal, dispatcher });
  const exchange = new Exchange(endpoint, get, { signal: AbortSignal.timeout(LIST_SECONDS * 1000) });
  const headers: Record<string, string> = endpoint.api === "anthropic" ? { "anthropic-version": "2023-06-01" } : {};
  try {
    return await exchange.run(async () => {
      const { body } = await exchange.send("/models", headers, { bytes: Buffer.alloc(0), hash: "" });
      return [...new Set(listing.parse(await json(body)))];
    });
  } finally {
    await dispatcher.destroy();
  }
}
