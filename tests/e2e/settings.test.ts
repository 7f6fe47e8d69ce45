import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import * as api from "../../client/api/settings.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

const KEY = "sk-typed-in-the-form";
let stack;
let other;
let input;
beforeAll(async () => {
  stack = await startStack({ probe: false, habitatEnv: { ANIMA_MODEL: "" } });
  other = await startScriptedModel();
  stack.onClose(other.close);
  input = { name: "lab", baseUrl: stack.model.baseUrl, apiKey: KEY, model: "scripted", contextTokens: 32_768 };
});
afterAll(() => stack.close());

const settings = () => stack.gql(api.MODEL_SETTINGS);
const test = (change) => stack.gql(api.TEST_PROVIDER, { input: { ...input, ...change } });

it("lists and tests unsaved settings, and keeps the key out of a failure", async () => {
  expect(await stack.gql(api.PROVIDER_MODELS, { input })).toEqual({ providerModels: ["scripted"] });
  await test();
  expect(stack.model.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEY}`]);
  other.aside = () => ({ status: 401, body: { error: { message: `Bad key ${KEY}` } } });
  await expect(test({ baseUrl: other.baseUrl })).rejects.toThrow("Bad key [hidden] Check the API key.");
  expect((await settings()).models).toEqual([]);
});

it.each([
  [{ baseUrl: "localhost:8080" }, "starts with http"],
  [{ baseUrl: "http://me:secret@127.0.0.1/v1" }, "password"],
  [{ baseUrl: null }, "base URL"],
  [{ apiKey: "two words" }, "no spaces"],
  [{ name: "a/b" }, "name"],
  [{ model: " " }, "Choose a model"],
  [{ contextTokens: 0 }, "above zero"],
])("refuses to save %o", async (change, message) => {
  await expect(stack.gql(api.SAVE_PROVIDER, { input: { ...input, ...change } })).rejects.toThrow(message);
});

it("uses a saved provider at once, after a restart and in doctor, and never gives its key back", async () => {
  await stack.gql(api.SAVE_PROVIDER, { input });
  const { requests } = await (await stack.converse()).turn([{ text: "Hello" }]);
  expect(requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  const { stdout, stderr } = await stack.habitat.stop();
  await stack.startHabitat();
  const shown = await settings();
  expect(shown.models).toEqual([{ name: "lab/scripted", isDefault: true }]);
  expect(JSON.stringify(shown) + stdout + stderr).not.toContain(KEY);
  expect((await stack.run("anima", ["doctor"])).stdout).toContain("lab/scripted answered");
});

it("still checks the environment's model in doctor where there is no database", async () => {
  const { stdout } = await stack.run("anima", ["doctor"], { machine: "fresh", env: stack.modelEnv });
  expect(stdout).toContain("openai-compatible/scripted answered");
});

it("sends a saved key only to the address that it was saved with", async () => {
  await test({ apiKey: null, baseUrl: `${input.baseUrl}/` });
  expect(stack.model.requests.at(-1).headers.authorization).toBe(`Bearer ${KEY}`);
  for (const operation of [api.TEST_PROVIDER, api.SAVE_PROVIDER, api.PROVIDER_MODELS]) {
    const moved = { ...input, apiKey: null, baseUrl: other.baseUrl };
    await expect(stack.gql(operation, { input: moved })).rejects.toThrow("type the API key again");
  }
});

it("lets habitat.json replace a saved provider whole, and says so", async () => {
  const file = join(stack.home(), "habitat.json");
  writeFileSync(file, JSON.stringify({ model: "lab/big", providers: { lab: { baseUrl: `${other.baseUrl}?key=k` } } }));
  expect((await settings()).modelSettings).toMatchObject({
    defaultSetBy: "habitat.json",
    providers: [{ baseUrl: other.baseUrl, hasKey: false, saved: true, overriddenBy: ["habitat.json"] }],
  });
  const { requests } = other;
  requests.length = 0;
  await (await stack.converse()).turn("Hello");
  expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
  rmSync(file);
});

it("chooses a default, and forgets it with its provider", async () => {
  await expect(stack.gql(api.SET_DEFAULT_MODEL, { name: "nowhere/x" })).rejects.toMatchObject({ code: "BAD_INPUT" });
  await stack.gql(api.SET_DEFAULT_MODEL, { name: "lab/small" });
  expect((await settings()).models[0]).toEqual({ name: "lab/small", isDefault: true });
  await stack.gql(api.REMOVE_PROVIDER, { name: "lab" });
  expect((await settings()).models).toEqual([]);
});

it("creates and revokes tokens, and keeps all of this from a viewer", async () => {
  const { createToken: token } = await stack.gql(api.CREATE_TOKEN, { role: "viewer", name: "guest" });
  expect(JSON.stringify(await stack.gql(api.TOKENS))).not.toContain(token);
  const { MODEL_SETTINGS, PROVIDER_MODELS, TEST_PROVIDER, SAVE_PROVIDER, REMOVE_PROVIDER, SET_DEFAULT_MODEL } = api;
  for (const operation of [
    MODEL_SETTINGS,
    PROVIDER_MODELS,
    TEST_PROVIDER,
    SAVE_PROVIDER,
    REMOVE_PROVIDER,
    SET_DEFAULT_MODEL,
    api.TOKENS,
    api.CREATE_TOKEN,
    api.REVOKE_TOKEN,
  ]) {
    await expect(stack.gql(operation, { input, name: "x", role: "operator" }, token)).rejects.toMatchObject({
      code: "FORBIDDEN",
    });
  }
  await stack.gql(api.REVOKE_TOKEN, { name: "guest" });
  await expect(stack.gql(api.PUBLIC_URL, {}, token)).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
});
