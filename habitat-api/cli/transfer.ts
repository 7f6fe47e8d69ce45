import { open } from "node:fs/promises";
import { type ExportFormat, exportConversation } from "../../commands/transfer/export.ts";
import { importArchive, readArchive } from "../../commands/transfer/import.ts";
import { animaHome } from "../../deploy/home/paths.ts";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import { withStorage } from "../config.ts";
import { withExistingStorage } from "./existing-home.ts";
import { counted, print } from "./print.ts";

export const exportCommand = ({ id, format }: { id: string; format: ExportFormat }) =>
  withExistingStorage(async (storage) => {
    for await (const piece of exportConversation(storage, id, format)) await print(piece);
  });

async function* linesOf(file: string): AsyncGenerator<string> {
  try {
    yield* (await open(file)).readLines();
  } catch (error) {
    throw new AnimaError("BAD_INPUT", `Cannot read ${file}: ${messageOf(error)}`);
  }
}

export async function importCommand({ file }: { file: string }): Promise<void> {
  const archive = await readArchive(linesOf(file));
  const home = animaHome();
  await withStorage(home, (storage) => importArchive(storage, archive));
  console.log(`Imported conversation ${archive.id} (${counted(archive.events.length, "event")}) into ${home}.`);
  if (archive.state.turn) console.log("Its open turn was closed as cancelled.");
  console.log("To go on working in it, fork it onto an outpost of this Habitat.");
}
