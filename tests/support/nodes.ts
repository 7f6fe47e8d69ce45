import WebSocket from "ws";
import { HabitatConnection } from "../../client/api/connection.ts";

/** One more Habitat node on a stack's database, with a home of its own, and an operator's connection to it. */
export async function addNode(stack, machine) {
  const node = stack.start("anima", ["serve", "--port", "0"], { machine, env: stack.modelEnv });
  [, node.url] = await node.printed(/listening on (\S+)/);
  node.connection = new HabitatConnection({ habitatUrl: node.url, token: stack.token, webSocketImpl: WebSocket });
  stack.onClose(() => {
    node.connection.close();
    node.child.kill("SIGCONT");
  });
  return node;
}
