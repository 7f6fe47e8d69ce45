import { AnimaError } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { AssetBody, AssetKind, ProjectContext } from "../../domain/project/context.ts";
import type { ToolResult } from "../../domain/tools/result.ts";
import { resolvePath } from "../sandbox.ts";
import type { ToolContext } from "../tool.ts";
import { type Discovery, discover } from "./discover.ts";
import { scopedRules } from "./scoped-rules.ts";

const REMEMBERED_WORKSPACES = 16;

/** The context without bodies, as JSON that fits in a tool's output: the longest list gives way first. */
function summarise({ identity, rules, skills, commands, agents, mcpServers, problems }: ProjectContext): string {
  const lists = { rules: rules.map(({ content, ...rule }) => rule), skills, agents, mcpServers, commands, problems };
  const shown: Record<string, unknown[]> = { ...lists };
  const omitted: Record<string, number> = {};
  for (let cut = false; ; cut = true) {
    const json = JSON.stringify({ identity, ...shown, ...(cut && { omitted }) });
    if (Buffer.byteLength(json) <= LIMITS.toolOutputBytes) return json;
    const size = (list: unknown[]) => JSON.stringify(list).length;
    const [name, list] = Object.entries(shown).reduce((a, b) => (size(b[1]) > size(a[1]) ? b : a));
    if (list.length === 0) return JSON.stringify({ ...shown, omitted });
    const count = Math.ceil(list.length / 10);
    shown[name] = list.slice(0, -count);
    omitted[name] = (omitted[name] ?? 0) + count;
  }
}

/** What an outpost knows of the projects that it has lately worked in. Roots are real paths. */
export class Projects {
  readonly #latest = new Map<string, Discovery>();

  constructor(private readonly home: string) {}

  async #refresh(root: string, checkout = this.#latest.get(root)?.checkout): Promise<Discovery> {
    const discovery = await discover(root, this.home, this.#latest.get(root)?.cache, checkout);
    this.#latest.delete(root);
    this.#latest.set(root, discovery);
    for (const old of [...this.#latest.keys()].slice(0, -REMEMBERED_WORKSPACES)) this.#latest.delete(old);
    return discovery;
  }

  async context(root: string, known?: string, checkout = root): Promise<ProjectContext | null> {
    const { context } = await this.#refresh(root, checkout);
    return context.fingerprint === known ? null : context;
  }

  async asset(root: string, kind: AssetKind, name: string): Promise<AssetBody> {
    const found = (await this.#refresh(root)).found[kind].find(({ asset }) => asset.name === name);
    if (!found) throw new AnimaError("NOT_FOUND", `The project no longer has a ${kind} named ${name}.`);
    return { path: found.asset.path, content: found.content };
  }

  async describe({ root, conversationId }: ToolContext): Promise<ToolResult> {
    const output = summarise((await this.#refresh(root)).context);
    return { ok: true, output, ...(conversationId === undefined && { data: JSON.parse(output) }) };
  }

  /** Adds the rules for what a call read or changed, as of the turn's start. A failure here must not fail an edit. */
  async withRules(result: ToolResult, context: ToolContext, read?: string, known: readonly string[] = []) {
    try {
      const files = result.edits?.map((edit) => (edit.kind === "move" ? edit.to : edit.path)) ?? [];
      if (read !== undefined) files.push(resolvePath(context, read, "list").relative);
      const discovery = this.#latest.get(context.root) ?? (await this.#refresh(context.root));
      const rules = await scopedRules(context, discovery, files, known);
      return rules.length > 0 ? { ...result, rules } : result;
    } catch {
      return result;
    }
  }
}
