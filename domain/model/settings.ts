import { z } from "zod";
import { MODEL_APIS } from "./types.ts";

const count = z.int().positive();
const dollars = z.number().nonnegative();
/** Node's timers fire at once when given more than about 24 days. */
const seconds = z.number().positive().max(86_400);

export const modelName = z.string().regex(/^[^/\s]+\/\S.*$/, 'Write it as "provider/model"');
export const modelBaseUrl = z.url({
  protocol: /^https?$/,
  error: "Give an address that starts with http:// or https://",
});

/** US dollars per million tokens. Cached tokens cost the same as `input` unless priced apart. */
const price = z.strictObject({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});

const provider = z.strictObject({
  api: z.enum(MODEL_APIS).optional(),
  baseUrl: modelBaseUrl.optional(),
  apiKey: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  timeouts: z.strictObject({ firstByteSeconds: seconds.optional(), idleSeconds: seconds.optional() }).optional(),
  models: z
    .record(
      z.string(),
      z.strictObject({ context: count.optional(), maxOutput: count.optional(), price: price.optional() }),
    )
    .optional(),
});

/** The part of `habitat.json` that chooses models. */
export const modelSettings = z.strictObject({
  model: modelName.optional(),
  providers: z.record(z.string().regex(/^[^/\s]+$/), provider).optional(),
});

export type ModelSettings = z.infer<typeof modelSettings>;
export type ProviderSettings = z.infer<typeof provider>;
export type Price = z.infer<typeof price>;
