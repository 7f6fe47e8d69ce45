// Each harness gives: `tools` (the same four calls, in its own spelling), `turn(text)` (resolves when a subscriber has
// seen the end), `oneShot(text)`, `restart()` (resolves when ready), `pids()`, `dataFolder` and `close()`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { makeFolder } from "../../support/repository.ts";
import { call } from "../../support/scripted-model.ts";
import { createSandbox, startStack } from "../../support/stack.ts";

/** So large that nothing compacts. */
const CONTEXT = 10_000_000;
const MODEL = { model: { keepBodies: false } };

export async function anima() {
  const stack = await startStack({ ...MODEL, habitatEnv: { ANIMA_MODEL_CONTEXT: String(CONTEXT) } });
  return {
    ...stack,
    tools: {
      read: (path) => call("file_read", { path }),
      edit: (path, old_string, new_string) => call("file_patch", { path, old_string, new_string }),
      shell: (command) => call("terminal_run", { command }),
      search: (pattern) => call("file_search", { pattern }),
    },
    turn: async (repository, text) => (await stack.converse(repository)).turn(text),
    oneShot: (repository, text) => stack.client(["coding", "--workspace", repository.root, "--prompt", text]).exited,
    stop: () => stack.habitat.stop("SIGKILL"),
    restart: () => stack.startHabitat(),
    serverPid: () => stack.habitat.pid,
    pids: () => [stack.habitat.pid, stack.probe.pid],
    dataFolder: stack.home(),
  };
}

async function peerSandbox(PATH, variables, files) {
  const sandbox = await createSandbox(MODEL);
  const HOME = makeFolder(join(sandbox.root, "peer"), files(sandbox.model.baseUrl)).root;
  const running = new Set();
  async function stop() {
    for (const child of running) if (child.kill("SIGKILL")) await once(child, "exit");
  }
  sandbox.onClose(stop);
  function launch(program, args, cwd) {
    const child = spawn(program, args, {
      cwd,
      env: { PATH, HOME, PWD: cwd, ...variables },
      stdio: ["ignore", "pipe", "ignore"],
    });
    running.add(child.once("exit", () => running.delete(child)));
    return child;
  }
  const finish = (child) => once(child.stdout.resume(), "end");
  return { ...sandbox, HOME, launch, finish, stop, pids: () => [...running].map(({ pid }) => pid) };
}

export async function openCode(path, snapshot) {
  const off = [
    "AUTOUPDATE",
    "MODELS_FETCH",
    "LSP_DOWNLOAD",
    "DEFAULT_PLUGINS",
    "CLAUDE_CODE",
    "EXTERNAL_SKILLS",
    "PROJECT_CONFIG",
  ];
  const variables = { OPENCODE_PURE: "1", ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])) };
  const peer = await peerSandbox(path, variables, (baseURL) => ({
    ".config/opencode/opencode.json": JSON.stringify({
      ...{ model: "scripted/scripted", small_model: "scripted/scripted", enabled_providers: ["scripted"] },
      ...{ autoupdate: false, share: "disabled", lsp: false, formatter: false, permission: "allow", snapshot },
      provider: {
        scripted: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL, apiKey: "none" },
          models: { scripted: { tool_call: true, limit: { context: CONTEXT, output: 100_000 } } },
        },
      },
    }),
    ".config/opencode/node_modules/.keep": "",
    ".config/opencode/package-lock.json": JSON.stringify({
      packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
    }),
  }));
  let url;
  async function restart() {
    const { stdout } = peer.launch("opencode", ["serve", "--hostname", "127.0.0.1", "--port", "0"], peer.HOME);
    for await (const line of createInterface(stdout)) {
      url = /http:\S+/.exec(line)?.[0];
      if (url) break;
    }
    stdout.resume();
  }
  await restart();
  return {
    ...peer,
    tools: {
      read: (filePath) => call("read", { filePath }),
      edit: (filePath, oldString, newString) => call("edit", { filePath, oldString, newString }),
      shell: (command) => call("bash", { command }),
      search: (pattern) => call("grep", { pattern }),
    },
    async turn({ root }, text, { subscribe } = {}) {
      const at = (route) => `${url}${route}?directory=${encodeURIComponent(root)}`;
      const post = async (route, body) =>
        (
          await fetch(at(route), {
            method: "POST",
            headers: { "content-type": "application/json" },
            body: JSON.stringify(body),
          })
        ).json();
      const { id } = await post("/session", {});
      const events = subscribe && Readable.fromWeb((await fetch(at("/event"))).body);
      const sent = post(`/session/${id}/message`, { parts: [{ type: "text", text }] });
      if (events) {
        for await (const line of createInterface(events))
          if (line.includes('"session.idle"') && line.includes(id)) break;
        events.destroy();
      }
      await sent;
    },
    oneShot: ({ root }, text) => peer.finish(peer.launch("opencode", ["run", text], root)),
    restart,
    serverPid: () => peer.pids()[0],
    dataFolder: join(peer.HOME, ".local/share/opencode"),
  };
}

/** pi has no server: each conversation is a process. */
export async function pi(path) {
  const peer = await peerSandbox(
    path,
    { PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" },
    (baseUrl) => ({
      ".pi/agent/models.json": JSON.stringify({
        providers: {
          scripted: {
            baseUrl,
            api: "openai-completions",
            apiKey: "none",
            models: [{ id: "scripted", contextWindow: CONTEXT, maxTokens: 100_000 }],
          },
        },
      }),
      ".pi/agent/settings.json": JSON.stringify({ enableAnalytics: false, cacheWarming: "off" }),
    }),
  );
  const turn = ({ root }, text, { subscribe } = {}) =>
    peer.finish(
      peer.launch(
        "pi",
        ["--model", "scripted/scripted", "--tools", "+grep", ...(subscribe ? ["--mode", "json"] : []), "--print", text],
        root,
      ),
    );
  return {
    ...peer,
    tools: {
      read: (path) => call("read", { path }),
      edit: (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] }),
      shell: (command) => call("bash", { command }),
      search: (pattern) => call("grep", { pattern }),
    },
    turn,
    oneShot: turn,
    dataFolder: join(peer.HOME, ".pi/agent/sessions"),
  };
}
