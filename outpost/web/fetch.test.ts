import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { testOutpost } from "../outpost.fixture.ts";

afterEach(() => vi.unstubAllEnvs());

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
const get = (url, args = {}, overrides = {}) => testOutpost().call("web_fetch", { url, ...args }, overrides);

it("follows a redirect on the host and gives Markdown", async () => {
  const html = "<style>p{}</style><h1>Caf\xe9</h1><script>x()</script><a href='b'>next</a>";
  const url = await serve((request, response) =>
    request.url === "/"
      ? response.writeHead(302, { location: "/docs/a" }).end()
      : response.writeHead(200, { "content-type": "text/html; charset=ISO-8859-1" }).end(Buffer.from(html, "latin1")),
  );
  expect(await get(url)).toEqual({ ok: true, output: `# Café\n\n[next](${url}/docs/b)` });
});

it("reports a redirect to another host without following it", async () => {
  const visited = vi.fn();
  const other = await serve(visited);
  const url = await serve((_, response) => response.writeHead(301, { location: other }).end());
  expect((await get(url)).output).toContain(`another host: ${other}`);
  expect(visited).not.toHaveBeenCalled();
});

it("stops reading an endless page, and pages it", async () => {
  const url = await serve((_, response) => response.write(`${"x".repeat(1023)}\n`.repeat(3000)));
  expect((await get(url)).output).toMatch(/Continue with offset=\d+/);
  expect((await get(url, { offset: 2040 })).output).toContain("Only the first");
});

it("names an error status and a binary type, and can be cancelled", async () => {
  const abort = new AbortController();
  const url = await serve((request, response) => {
    if (request.url === "/hang") abort.abort();
    else if (request.url === "/png") response.writeHead(200, { "content-type": "image/png" }).end("x");
    else response.writeHead(404).end("gone");
  });
  expect(await get(url)).toMatchObject({ ok: false, output: expect.stringMatching(/^HTTP 404.*\ngone/) });
  expect((await get(`${url}/png`)).output).toContain("image/png, not text");
  expect((await get(`${url}/hang`, {}, { signal: abort.signal })).output).toContain("Stopped");
});

it("uses HTTP_PROXY, except for loopback", async () => {
  const proxy = await serve((request, response) => response.end(`proxied ${request.url}`));
  for (const name of ["http_proxy", "HTTP_PROXY"]) vi.stubEnv(name, proxy);
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  expect((await get("http://docs.invalid/a")).output).toBe("proxied http://docs.invalid/a");
  expect((await get(await serve((_, response) => response.end("direct")))).output).toBe("direct");
});
