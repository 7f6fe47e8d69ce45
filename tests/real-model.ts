// Runs a small repair task against the model that ANIMA_MODEL and its companions name.
import { spawnSync } from "node:child_process";
import { foldEvents } from "../domain/transcript/fold.ts";
import { formatUsage, toPlainText } from "../domain/transcript/plain-text.ts";
import { setup } from "./support/build.ts";
import { BROKEN_PROJECT } from "./support/repository.ts";
import { startStack } from "./support/stack.ts";

if (!process.env.ANIMA_MODEL) {
  console.error("Set ANIMA_MODEL, and ANIMA_MODEL_API_KEY or ANIMA_MODEL_BASE_URL: see docs/models.md.");
  process.exit(2);
}

const MAX_STEPS = 25;
const passedOn = Object.entries(process.env).filter(([name]) => /^(ANIMA_MODEL|(https?|no)_proxy$)/i.test(name));
const removeBuild = await setup();
const stack = await startStack({ habitatEnv: { ANIMA_MODEL_BASE_URL: "", ...Object.fromEntries(passedOn) } });
try {
  const repository = stack.repository(BROKEN_PROJECT);
  const conversation = await stack.converse(repository);
  void conversation
    .until(() => conversation.all("ModelRequested").length > MAX_STEPS)
    .then(() => conversation.mutate("cancelTurn"));
  const { outcome, usage, results } = await conversation.turn(
    "Fix the failing test. The tests run with `node --test`.",
  );
  console.log(foldEvents(conversation.events).map(toPlainText).join("\n\n"));

  const testUntouched = repository.read("math.test.js") === BROKEN_PROJECT["math.test.js"];
  const repaired = testUntouched && spawnSync(process.execPath, ["--test"], { cwd: repository.root }).status === 0;
  console.log(`
Turn ${outcome}: ${conversation.all("ModelRequested").length} requests, ${conversation.all("TextStreamed").length} streamed pieces, ${results.length} tool calls, ${formatUsage(usage)}.
The repository is ${repaired ? "" : "not "}repaired.`);
  process.exitCode = outcome === "completed" && repaired ? 0 : 1;
} finally {
  await stack.close();
  await removeBuild();
}
