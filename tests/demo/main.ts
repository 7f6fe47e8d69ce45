import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { parseArgs } from "node:util";
import { startDemo } from "./demo.ts";

/** The browser's command line is public, so it gets an address that leads to the link once. */
async function openBrowser(link) {
  const path = `/${randomUUID()}`;
  const server = createServer((request, response) => {
    if (request.url !== path || !server.listening) return response.writeHead(404).end();
    server.close();
    response.writeHead(302, { location: link }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { default: open } = await import("open");
  // Without a desktop there is no browser to open, and the printed link serves.
  await open(`http://127.0.0.1:${server.address().port}${path}`).catch(() => server.close());
}

const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
const stopped = once(stop.signal, "abort");

try {
  const { values } = parseArgs({ options: { "no-open": { type: "boolean" }, port: { type: "string" } } });
  console.log("Starting the demo and playing its sample conversations.");
  const { stack, link, repository } = await startDemo({ port: values.port, signal: stop.signal });
  console.log(`
The model in this demo is scripted: it needs no key and does not understand what you type.
The Habitat, the probe, the edits and the commands are real.

  Workbench   ${link}
  Repository  ${repository.root}

Ctrl+C stops the demo and deletes its files. For a real model, run "npm start".`);
  if (!values["no-open"]) await openBrowser(link);
  await stopped;
  await stack.close();
  process.exit(0);
} catch (error) {
  if (!stop.signal.aborted) console.error(error.message);
  process.exit(stop.signal.aborted ? 0 : 1);
}
