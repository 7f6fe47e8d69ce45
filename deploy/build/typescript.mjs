// `node --import ./deploy/build/typescript.mjs FILE.ts` runs source as it is, which Node 20 cannot do alone.
import { register } from "node:module";

register("./typescript-hooks.mjs", import.meta.url);
process.setSourceMapsEnabled(true);
