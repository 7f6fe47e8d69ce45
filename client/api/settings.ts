import { operation } from "./connection.ts";

export interface Preset {
  name: string;
  baseUrl: string | null;
  hosted: boolean;
}

export interface Provider {
  name: string;
  baseUrl: string | null;
  hasKey: boolean;
  models: { id: string; contextTokens: number | null }[];
  saved: boolean;
  overriddenBy: string[];
}

export interface ModelSettings {
  presets: Preset[];
  providers: Provider[];
  defaultSetBy: string | null;
}

export interface ProviderInput {
  name: string;
  baseUrl: string | null;
  /** `null` keeps the saved key. */
  apiKey: string | null;
  model: string;
  contextTokens: number | null;
}

export const MODEL_SETTINGS = operation<{
  modelSettings: ModelSettings;
  models: { name: string; isDefault: boolean }[];
}>(`{
  models { name isDefault }
  modelSettings {
    defaultSetBy
    presets { name baseUrl hosted }
    providers { name baseUrl hasKey saved overriddenBy models { id contextTokens } }
  }
}`);

export const PROVIDER_MODELS = operation<{ providerModels: string[] }, { input: ProviderInput }>(
  "query ($input: ProviderInput!) { providerModels(input: $input) }",
);

export const TEST_PROVIDER = operation<{ testProvider: number }, { input: ProviderInput }>(
  "mutation ($input: ProviderInput!) { testProvider(input: $input) }",
);

export const SAVE_PROVIDER = operation<unknown, { input: ProviderInput; makeDefault?: boolean }>(
  "mutation ($input: ProviderInput!, $makeDefault: Boolean) { saveProvider(input: $input, makeDefault: $makeDefault) }",
);

export const REMOVE_PROVIDER = operation<unknown, { name: string }>(
  "mutation ($name: String!) { removeProvider(name: $name) }",
);

export const SET_DEFAULT_MODEL = operation<unknown, { name: string }>(
  "mutation ($name: String!) { setDefaultModel(name: $name) }",
);

export interface Grant {
  id: string;
  outpostInstanceId: string;
  workspaceRoot: string;
  tool: string;
  pattern: string;
  by: string;
}

export const GRANTS = operation<{ grants: Grant[] }>(
  "{ grants { id outpostInstanceId workspaceRoot tool pattern by } }",
);

export const REVOKE_GRANT = operation<unknown, Pick<Grant, "id" | "outpostInstanceId">>(
  "mutation ($outpostInstanceId: ID!, $id: ID!) { revokeGrant(outpostInstanceId: $outpostInstanceId, id: $id) }",
);

export const TOKENS = operation<{
  tokens: { name: string; role: string; createdAt: string }[];
  habitat: { tokenName: string };
}>("{ tokens { name role createdAt } habitat { tokenName } }");

export const CREATE_TOKEN = operation<{ createToken: string }, { role: string; name?: string }>(
  "mutation ($role: String!, $name: String) { createToken(role: $role, name: $name) }",
);

export const REVOKE_TOKEN = operation<unknown, { name: string }>(
  "mutation ($name: String!) { revokeToken(name: $name) }",
);

export const PUBLIC_URL = operation<{ habitat: { publicUrl: string | null } }>("{ habitat { publicUrl } }");
