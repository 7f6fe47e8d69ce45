import { PRESETS, Providers, splitName } from "../../commands/agent/model/providers.ts";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import type { Habitat } from "../habitat.ts";
import schema from "./models.graphql";
import { type ApiPart, operator } from "./resolver.ts";

type Input = { input: unknown };

const loadTrial = async () => (await import("../../commands/agent/model/trial.ts")).Trial;
const trialOf = async (input: unknown, { savedModels }: Habitat) =>
  new (await loadTrial())(input, savedModels.current.providers, process.env);

function withoutSecrets(address: string | undefined): string | undefined {
  const url = URL.parse(address ?? "");
  return url ? url.origin + url.pathname.replace(/\/+$/, "") : undefined;
}

function describe({ savedModels, config }: Habitat) {
  const file = config();
  const settings = savedModels.under(file);
  const providers = new Providers(settings, process.env);
  return {
    presets: [...PRESETS].map(([name, { baseUrl, keyVariables }]) => ({ name, baseUrl, hosted: !!keyVariables })),
    defaultSetBy: process.env.ANIMA_MODEL?.trim() ? "ANIMA_MODEL" : file.model && "habitat.json",
    providers: Object.entries(settings.providers ?? {}).map(([name, { baseUrl, apiKey, models = {} }]) => ({
      name,
      baseUrl: withoutSecrets(baseUrl ?? PRESETS.get(name)?.baseUrl),
      hasKey: Boolean(apiKey),
      models: Object.entries(models).map(([id, { context }]) => ({ id, contextTokens: context })),
      saved: Object.hasOwn(savedModels.current.providers ?? {}, name),
      overriddenBy: [
        ...providers.overrides(name),
        ...(Object.hasOwn(file.providers ?? {}, name) ? ["habitat.json"] : []),
      ],
    })),
  };
}

export const models: ApiPart = {
  schema,
  resolvers: {
    Query: {
      modelSettings: operator((_, { habitat }) => describe(habitat)),
      providerModels: operator(async ({ input }: Input, { habitat }) => (await trialOf(input, habitat)).suggestions()),
    },
    Mutation: {
      testProvider: operator(async ({ input }: Input, { habitat }) => (await trialOf(input, habitat)).test()),
      saveProvider: operator(async ({ input, makeDefault }: Input & { makeDefault?: boolean }, { habitat }) => {
        const Trial = await loadTrial();
        await habitat.savedModels.update(({ model, providers }) => {
          const trial = new Trial(input, providers, process.env);
          const added = trial.usableModel();
          return {
            model: makeDefault ? added : (model ?? added),
            providers: { ...providers, [trial.name]: trial.provider },
          };
        });
        return true;
      }),
      removeProvider: operator(async ({ name }: { name: string }, { habitat }) => {
        await habitat.savedModels.update(({ model, providers = {} }) => {
          if (!Object.hasOwn(providers, name)) throw new AnimaError("NOT_FOUND", `No provider "${name}" is saved.`);
          const { [name]: _, ...others } = providers;
          return { model: model && splitName(model).provider !== name ? model : undefined, providers: others };
        });
        return true;
      }),
      setDefaultModel: operator(async ({ name }: { name: string }, { habitat }) => {
        await habitat.models.resolve(name, null).catch((error) => {
          throw new AnimaError("BAD_INPUT", messageOf(error));
        });
        await habitat.savedModels.update((settings) => ({ ...settings, model: name }));
        return true;
      }),
    },
  },
};
