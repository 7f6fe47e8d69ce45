import type { ModelSettings } from "../../../domain/model/settings.ts";
import type { ModelApi } from "../../../domain/model/types.ts";
import { complete, Draft } from "./answer.ts";
import { contextOf } from "./catalogue.ts";
import { chatDialect } from "./chat.ts";
import type { Dialect } from "./dialect.ts";
import { Exchange } from "./exchange.ts";
import type { LoadBlob } from "./history.ts";
import { ModelError, type Models } from "./port.ts";
import { Providers } from "./providers.ts";
import { createPost } from "./transport.ts";

export interface ModelsOptions {
  /** Asked at every call, so that a change takes effect without a restart. */
  settings: () => Promise<ModelSettings>;
  env: NodeJS.ProcessEnv;
  loadBlob: LoadBlob;
}

export function createModels({ settings, env, loadBlob }: ModelsOptions): Models {
  const post = createPost(env);
  const chat = chatDialect(loadBlob);
  let sdk: Promise<Dialect> | undefined;
  const load = async () => new Providers(await settings(), env);

  async function dialectOf(api: ModelApi): Promise<Dialect> {
    if (api === "openai-compatible") return chat;
    sdk ??= import("./sdk.ts").then(({ sdkDialect }) => sdkDialect(loadBlob));
    return sdk;
  }

  return {
    async resolve(requested, effort) {
      const providers = await load();
      const name = providers.choose(requested);
      const endpoint = providers.endpoint(name);
      const contextTokens = await contextOf(endpoint);
      return { name, api: endpoint.api, effort, maxOutputTokens: endpoint.maxOutput ?? null, contextTokens };
    },

    async list() {
      const providers = await load();
      const describe = async (name: string) => ({
        name,
        contextTokens: await contextOf(providers.profile(name)),
        isDefault: name === providers.defaultName,
      });
      return Promise.all(providers.names().map(describe));
    },

    async stream(request, options) {
      const { name, api } = request.target;
      const endpoint = (await load()).endpoint(name);
      if (endpoint.api !== api) {
        throw new ModelError("not_configured", `The API of ${name} changed during the turn. Send the message again.`);
      }
      const dialect = await dialectOf(api);
      const exchange = new Exchange(endpoint, post, options);
      const draft = new Draft(options.onDelta);
      await exchange.run(() => dialect.stream(request, exchange, draft));
      return complete(draft, request, endpoint);
    },

    body: async (request) => (await dialectOf(request.target.api)).body(request),
  };
}
