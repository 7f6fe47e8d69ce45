import { become, ensureBuilt, ensureInstalled } from "./checkout.mjs";

ensureInstalled();
ensureBuilt();
// npm runs scripts in the package's folder, but DIR is relative to where the user typed the command.
process.chdir(process.env.INIT_CWD ?? ".");
await become("dist/anima.js", ["up", ...process.argv.slice(2)]);
