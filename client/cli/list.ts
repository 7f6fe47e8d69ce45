import { table } from "../../deploy/home/cli.ts";
import { jsonLine } from "../../domain/transcript/json-line.ts";
import { allConversations } from "../api/all-conversations.ts";
import { withClient } from "./connect.ts";

export async function list({ json, archived, search }: { json?: boolean; archived?: boolean; search?: string }) {
  const conversations = await withClient(({ habitat }) => allConversations(habitat, { archived, search }));
  if (json) return console.log(jsonLine(conversations));
  if (conversations.length === 0) return console.log("No conversations.");
  const rows = conversations.map(({ id, status, activeAt, workspaceRoot, title }) => [
    id,
    status.toLowerCase().replace("_", " "),
    new Date(activeAt).toLocaleString("sv").slice(0, 16),
    workspaceRoot ?? "-",
    title ?? "Untitled",
  ]);
  console.log(table([["ID", "STATUS", "ACTIVE", "WORKSPACE", "TITLE"], ...rows]));
}
