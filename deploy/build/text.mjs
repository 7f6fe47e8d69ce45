/** Files that are imported as a string. `text-imports.d.ts` tells the type checker the same. */
export const TEXT_EXTENSIONS = [".graphql", ".md"];

export const textModule = (text) => `export default ${JSON.stringify(text)};`;
