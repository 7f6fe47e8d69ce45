import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { BINARIES } from "../../deploy/build/bundle.ts";
import { metafile } from "../support/build.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

// Unit tests run the source, where a CommonJS package has named exports. In a bundle's chunk it has only `default`.

it.each(BINARIES)("%s takes lazily loaded CommonJS packages by their default export", (name) => {
  const { inputs } = metafile(name);
  const lines = Object.entries(inputs)
    .filter(([path]) => !path.includes("node_modules/"))
    .flatMap(([path, { imports }]) =>
      imports
        .filter(({ kind, path }) => kind === "dynamic-import" && inputs[path]?.format === "cjs")
        .flatMap(({ original }) =>
          readFileSync(path, "utf8")
            .split("\n")
            .filter((line) => line.includes(`import("${original}")`)),
        ),
    );
  expect(lines.filter((line) => !line.includes("default"))).toEqual([]);
});

it("reads GBK, converts a page, and reaches a model through a proxy, as built (R4, W7)", async ({ onTestFinished }) => {
  const site = createServer((_, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end("<h1>Hello</h1>"),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  const stack = await startStack();
  onTestFinished(() => stack.close().then(() => site.close()));
  // The scripted model is the proxy too: it answers a request in absolute form. The name is never looked up.
  await stack.habitat.stop();
  await stack.startHabitat({
    env: { ANIMA_MODEL_BASE_URL: "http://model.test/v1", HTTP_PROXY: new URL(stack.model.baseUrl).origin },
  });
  await expect.poll(async () => (await stack.gql("{ outposts { online } }")).outposts[0].online).toBe(true);
  const text = "这是一个用于测试的中文文件，里面的内容应该能够被正确地读取出来。\n".repeat(5);
  const conversation = await stack.converse(stack.folder({ gbk: iconv.encode(text, "gbk") }));
  const { results } = await conversation.turn([
    call("file_read", { path: "gbk" }),
    call("web_fetch", { url: `http://127.0.0.1:${site.address().port}/` }),
  ]);
  expect(results.map(({ output }) => output)).toEqual([
    expect.stringContaining("中文文件"),
    expect.stringContaining("# Hello"),
  ]);
});
