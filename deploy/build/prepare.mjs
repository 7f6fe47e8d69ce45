import { ensureBuilt } from "./checkout.mjs";

// The install that `npm test` starts must not fail because a binary does not build.
if (!process.env.ANIMA_INSTALL_ONLY) ensureBuilt();
