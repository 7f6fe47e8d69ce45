// `node --import ./deploy/build/typescript.mjs FILE.ts` runs source as it is. Node alone only strips types, and so takes
// neither JSX, parameter properties nor text imports.
import { readFileSync } from "node:fs";
import { registerHooks } from "node:module";
import { extname } from "node:path";
import { transformSync } from "esbuild";
import { TEXT_EXTENSIONS, textModule } from "./text.mjs";

const asModule = (source) => ({ format: "module", source, shortCircuit: true });

registerHooks({
  load(url, context, next) {
    const file = new URL(url);
    const extension = extname(file.pathname);
    if (TEXT_EXTENSIONS.includes(extension)) return asModule(textModule(readFileSync(file, "utf8")));
    if (![".ts", ".tsx"].includes(extension)) return next(url, context);
    const { code } = transformSync(readFileSync(file, "utf8"), {
      loader: extension.slice(1),
      jsx: "automatic",
      sourcefile: url,
      sourcemap: "inline",
    });
    return asModule(code);
  },
});
process.setSourceMapsEnabled(true);
