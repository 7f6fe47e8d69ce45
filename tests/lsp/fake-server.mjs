// A language server that misbehaves on request. It reports each line with BAD in it, and renames as `edit.json` says.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createMessageConnection } from "vscode-languageserver-protocol/node";

const [folder, manner] = process.argv.slice(2);
const children = manner === "parent" ? [spawn("sleep", ["600"], { stdio: "ignore" }).pid] : [];
const start = { pids: [process.pid, ...children], variables: Object.keys(process.env) };
appendFileSync(join(folder, "starts"), `${JSON.stringify(start)}\n`);
if (manner === "crash") {
  console.error("out of luck");
  process.exit(3);
}
if (manner === "noise") process.stdout.write("Welcome!\r\n\r\n");

const rpc = createMessageConnection(process.stdin, process.stdout);
const publish = (uri, version, diagnostics) =>
  rpc.sendNotification("textDocument/publishDiagnostics", { uri, version, diagnostics });
const at = (line) => ({ start: { line, character: 0 }, end: { line, character: 1 } });

function report({ uri, version }, text) {
  const found = text.split("\n").flatMap((line, n) => (line.includes("BAD") ? { range: at(n), message: line } : []));
  if (manner === "unversioned") return publish(uri, undefined, found);
  publish(uri, version - 1, [{ range: at(0), message: `stale ${version}` }]);
  setImmediate(() => publish(uri, version, found));
}

rpc.onRequest("initialize", async () => {
  while (existsSync(join(folder, "hold"))) await new Promise((resolve) => setTimeout(resolve, 10));
  return { capabilities: {} };
});
rpc.onNotification("textDocument/didOpen", ({ textDocument }) => report(textDocument, textDocument.text));
rpc.onNotification("textDocument/didChange", (change) => report(change.textDocument, change.contentChanges[0].text));
for (const method of ["rename", "references"]) {
  rpc.onRequest(`textDocument/${method}`, () => JSON.parse(readFileSync(join(folder, "edit.json"), "utf8")));
}
rpc.listen();
