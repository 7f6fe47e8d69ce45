import type { ModelRequest } from "../../../domain/model/types.ts";
import type { Draft } from "./answer.ts";
import type { Exchange } from "./exchange.ts";

/** One wire format. It knows no address and no key, so a body depends on the request alone. */
export interface Dialect {
  body(request: ModelRequest): Promise<string>;
  /** Resolves only when the provider has marked the answer as finished. */
  stream(request: ModelRequest, exchange: Exchange, draft: Draft): Promise<void>;
}
