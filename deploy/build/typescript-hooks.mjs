import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { transform } from "esbuild";
import { TEXT_EXTENSIONS, textModule } from "./text.mjs";

const asModule = (source) => ({ format: "module", source, shortCircuit: true });

export async function load(url, context, next) {
  const file = new URL(url);
  const extension = extname(file.pathname);
  if (TEXT_EXTENSIONS.includes(extension)) return asModule(textModule(await readFile(file, "utf8")));
  if (![".ts", ".tsx", ".json"].includes(extension)) return next(url, context);
  const { code } = await transform(await readFile(file, "utf8"), {
    loader: extension.slice(1),
    format: "esm",
    target: "node20.19",
    jsx: "automatic",
    sourcefile: url,
    sourcemap: "inline",
  });
  return asModule(code);
}
