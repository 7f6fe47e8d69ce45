import type { Usage } from "../../../domain/model/types.ts";
import type { Profile } from "./providers.ts";

export type TokenCounts = Pick<Usage, "input" | "output" | "cacheRead" | "cacheWrite">;

async function lookUp({ service, id }: Profile, tokens: Record<string, number>) {
  if (service === undefined) return null;
  // A megabyte of bundled data, of no use with a server that it does not list.
  const { calcPrice } = await import("@pydantic/genai-prices");
  try {
    return calcPrice(tokens, id, { providerId: service });
  } catch {
    // It throws on counts that contradict each other, which must not lose the answer they came with.
    return null;
  }
}

export async function contextOf(profile: Profile): Promise<number | null> {
  return profile.context ?? (await lookUp(profile, {}))?.model.context_window ?? null;
}

export async function costOf(profile: Profile, counts: TokenCounts): Promise<number | null> {
  const { input, output, cacheRead, cacheWrite } = counts;
  const { price } = profile;
  if (price) {
    const fresh = Math.max(0, input - cacheRead - cacheWrite) * price.input;
    const cached = cacheRead * (price.cacheRead ?? price.input) + cacheWrite * (price.cacheWrite ?? price.input);
    return (fresh + cached + output * price.output) / 1e6;
  }
  const tokens = {
    input_tokens: input,
    output_tokens: output,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
  };
  return (await lookUp(profile, tokens))?.total_price ?? null;
}
