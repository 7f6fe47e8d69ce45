import type { ServerConfig } from "../../deploy/home/language-servers.ts";

export interface Preset extends ServerConfig {
  /** Tried when `command` is not installed. */
  alternative?: string[];
  /** What it logs once it knows the workspace's files. Until then its answers are partial, and do not say so. */
  readyLog?: RegExp;
}

const all = (id: string, ...extensions: string[]) => Object.fromEntries(extensions.map((each) => [each, id]));

/** Each is also kept from fetching types, modules or toolchains. */
export const PRESETS: Record<string, Preset> = {
  typescript: {
    command: ["typescript-language-server", "--stdio"],
    extensions: {
      ...all("typescript", ".ts", ".mts", ".cts"),
      ...all("javascript", ".js", ".mjs", ".cjs"),
      ".tsx": "typescriptreact",
      ".jsx": "javascriptreact",
    },
    projectFiles: ["[tj]sconfig*.json", "package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"],
    initializationOptions: {
      disableAutomaticTypingAcquisition: true,
      // The syntax server answers from one file alone while the project loads.
      tsserver: { useSyntaxServer: "never", fallbackPath: "tsserver" },
    },
  },
  python: {
    command: ["pyright-langserver", "--stdio"],
    alternative: ["basedpyright-langserver", "--stdio"],
    extensions: all("python", ".py", ".pyi"),
    projectFiles: ["pyrightconfig.json", "pyproject.toml", "requirements*.txt", "uv.lock", "poetry.lock"],
    // PyPI's pyright is a launcher, which would fetch the server with npm.
    env: { npm_config_offline: "true", PYRIGHT_PYTHON_IGNORE_WARNINGS: "1" },
    readyLog: /Found \d+ source file|No source files found/,
  },
  go: {
    command: ["gopls"],
    extensions: all("go", ".go"),
    projectFiles: ["go.mod", "go.sum", "go.work"],
    env: { GOTOOLCHAIN: "local", GOPROXY: "off", GONOPROXY: "none" },
    initializationOptions: { pullDiagnostics: true },
  },
  rust: {
    command: ["rust-analyzer"],
    extensions: all("rust", ".rs"),
    projectFiles: ["Cargo.toml"],
    env: { RUSTUP_AUTO_INSTALL: "0", CARGO_NET_OFFLINE: "true" },
    // `cargo check` would hold the lock that the agent's own builds need.
    initializationOptions: { checkOnSave: false },
    settings: { "rust-analyzer": { checkOnSave: false } },
  },
  cpp: {
    command: ["clangd"],
    extensions: { ...all("c", ".c"), ...all("cpp", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx") },
    projectFiles: ["compile_commands.json", "compile_flags.txt", ".clangd"],
  },
};
