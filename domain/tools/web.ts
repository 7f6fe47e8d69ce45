import { z } from "zod";
import { defineTool } from "./contract.ts";

export const webFetch = defineTool({
  name: "web_fetch",
  description: "Fetch an http(s) URL as Markdown.",
  place: "outpost",
  effect: "execute",
  input: z.strictObject({
    url: z.url({ protocol: /^https?$/ }),
    offset: z.int().min(1).optional().describe("First line"),
  }),
});
