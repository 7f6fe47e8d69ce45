import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { binary } from "../support/build.ts";

/** The built `anima-client acp`, driven by the SDK's client. `permit` and `form` answer its requests. */
export async function startEditor(stack, { permit, form, env } = {}) {
  const child = spawn(process.execPath, [binary("anima-client"), "acp"], {
    cwd: stack.root,
    env: stack.envOf("laptop", { ANIMA_HABITAT_URL: stack.url, ANIMA_TOKEN: stack.token, ...env }),
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "close").then(([code]) => code);
  stack.onClose(() => child.kill());
  const output = [];
  child.stdout.on("data", (bytes) => output.push(bytes));
  const updates = [];
  const changes = new EventEmitter();
  const { agent } = client()
    .onNotification("session/update", ({ params }) => {
      updates.push(params.update);
      changes.emit("change");
    })
    .onRequest("session/request_permission", async ({ params, signal }) => {
      const kind = await permit(params, signal);
      return { outcome: { outcome: "selected", optionId: params.options.find((o) => o.kind === kind).optionId } };
    })
    .onRequest("elicitation/create", ({ params }) => form(params))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const clientCapabilities = form ? { elicitation: { form: {} } } : {};
  const hello = await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities });
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  const editor = {
    agent,
    hello,
    of,
    text: (kind = "agent_message_chunk") => of(kind).reduce((all, { content }) => all + (content.text ?? ""), ""),
    lines: () => Buffer.concat(output).toString().trimEnd().split("\n"),
    async until(reached) {
      while (!reached()) await once(changes, "change");
    },
    async open(cwd, mcpServers = []) {
      const session = await agent.request("session/new", { cwd, mcpServers });
      editor.sessionId = session.sessionId;
      return session;
    },
    load(sessionId, cwd, mcpServers = []) {
      editor.sessionId = sessionId;
      return agent.request("session/load", { sessionId, cwd, mcpServers });
    },
    async prompt(steps, ...blocks) {
      const prompt = [{ type: "text", text: typeof steps === "string" ? steps : stack.script(steps) }, ...blocks];
      return (await agent.request("session/prompt", { sessionId: editor.sessionId, prompt })).stopReason;
    },
    cancel: () => agent.notify("session/cancel", { sessionId: editor.sessionId }),
    leave() {
      child.stdin.end();
      return exited;
    },
  };
  return editor;
}
