import { join } from "node:path";
import { messageOf } from "../../domain/errors.ts";
import { LEAST_NODE } from "../home/least-node.ts";
import { animaHome } from "../home/paths.ts";
import { ensureProbePack } from "./pack.ts";

try {
  const bundles = join(import.meta.dirname, "../../dist");
  const pack = await ensureProbePack({ home: animaHome(), bundles, retry: true, onProgress: console.error });
  console.log(pack.archive);
  console.error(`${(pack.bytes / 1e6).toFixed(1)} MB, SHA-256 ${pack.checksum}`);
  if (pack.needsRemoteNode) console.error(`This pack has no runtime: the remote needs Node ${LEAST_NODE} or later.`);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
