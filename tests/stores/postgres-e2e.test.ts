import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe } from "vitest";
import { startPostgres } from "../support/postgres.ts";
import { describeWith } from "../support/requires.ts";
import { store } from "../support/stack.ts";

describeWith("postgres", "the end-to-end suite on PostgreSQL", (program) => {
  let postgres;
  store.name = "postgres";
  beforeAll(async () => {
    postgres = await startPostgres(program);
    store.createEnv = async () => ({ ANIMA_DATABASE_URL: await postgres.createDatabase() });
  });
  afterAll(() => postgres.close());

  const folder = join(import.meta.dirname, "../e2e");
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".test.ts"))) {
    describe(file, () => import(join(folder, file)));
  }
});
