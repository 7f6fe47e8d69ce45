import { LIMITS } from "../../domain/limits.ts";
import { type AssetOf, guideAt, READERS } from "../../domain/project/assets.ts";
import type { AssetKind, ProjectContext, Rule } from "../../domain/project/context.ts";
import { parseDocument } from "../../domain/project/frontmatter.ts";
import { discoverMcpServers } from "../mcp/config.ts";
import { readAsset, USER_FOLDER } from "./asset-files.ts";
import { readGuides } from "./guides.ts";
import { readIdentity } from "./identity.ts";
import { type Cache, digest, Reader } from "./reader.ts";

/** In order of precedence. */
const FOLDERS: Record<AssetKind, string[]> = {
  rule: [".agents/rules", ".claude/rules", ".cursor/rules", ".github/instructions"],
  skill: [".agents/skills", ".claude/skills", ".opencode/skills", ".opencode/skill", ".github/skills"],
  agent: [".agents/agents", ".opencode/agents", ".opencode/agent", ".claude/agents", ".github/agents"],
  command: [".agents/commands", ".claude/commands"],
};
const MARKDOWN = /^(?!readme\.md$).*\.mdc?$/i;

export interface Found<Asset> {
  asset: Asset;
  /** Of `content`. */
  id: string;
  content: string;
}

export interface Discovery {
  context: ProjectContext;
  found: { [Kind in AssetKind]: Found<AssetOf[Kind]>[] };
  cache: Cache;
  /** Where the identity was read: for a worktree, the workspace that it was made from. */
  checkout: string;
}

const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

async function assetsIn<Kind extends AssetKind>(reader: Reader, kind: Kind, folders: string[]) {
  const found: Found<AssetOf[Kind]>[] = [];
  for (const folder of folders) {
    for (const path of await reader.find(folder, kind === "skill" ? /^skill\.md$/i : MARKDOWN, kind === "skill")) {
      const read = await reader.load(kind, path, async () => {
        const document = await parseDocument(readAsset(reader.root, reader.home, path) ?? "");
        const doubts = document.doubt ? [document.doubt] : [];
        return {
          asset: READERS[kind](path, document, doubts),
          id: digest(document.body),
          content: document.body,
          doubts,
        };
      });
      if (!read && reader.problems.at(-1)?.path !== path) reader.note(path, "Not read: it is a link to nothing.");
      for (const doubt of read?.doubts ?? []) reader.note(path, doubt);
      if (read?.asset) found.push({ asset: read.asset, id: read.id, content: read.content });
    }
  }
  return found;
}

/** The first of a name wins. */
function winners<Asset extends { name: string; path: string }>(reader: Reader, all: Found<Asset>[]): Found<Asset>[] {
  const byName = new Map<string, Found<Asset>>();
  for (const each of all) {
    const { name, path } = each.asset;
    const first = byName.get(name);
    if (!first) byName.set(name, each);
    else if (first.id !== each.id) reader.note(path, `Not used: ${first.asset.path} has the same name.`);
  }
  return [...byName.values()];
}

const assetsOf = async <Kind extends AssetKind>(reader: Reader, kind: Kind) =>
  winners(reader, await assetsIn(reader, kind, [...FOLDERS[kind], `${USER_FOLDER}/${kind}s`]));

async function rulesOf(reader: Reader): Promise<Found<Rule>[]> {
  const guides = async (...paths: (string | undefined)[]) =>
    (
      await readGuides(
        reader,
        paths.filter((path) => path !== undefined),
      )
    ).map(({ path, ...text }) => ({ asset: guideAt(path), ...text }));
  const tops = [await reader.savedName("AGENTS.md"), await reader.savedName("CLAUDE.md")];
  const all = await guides(...tops, ".claude/CLAUDE.md", ".github/copilot-instructions.md");
  for (const folder of [...FOLDERS.rule, `${USER_FOLDER}/rules`]) {
    if (folder.startsWith(USER_FOLDER)) all.push(...(await guides(`${USER_FOLDER}/AGENTS.md`)));
    const names = new Set<string>();
    for (const rule of await assetsIn(reader, "rule", [folder])) {
      // `web/style.md` and `api/style.md` of one vendor are two rules, not two versions of one.
      const { name, path } = rule.asset;
      all.push(names.has(name) ? { ...rule, asset: { ...rule.asset, name: path } } : rule);
      names.add(name);
    }
  }
  const texts = new Set<string>();
  return winners(reader, all).filter(({ asset, id }) => !asset.always || (!texts.has(id) && texts.add(id)));
}

/** As many as fit in one list of the context. */
function fitting<Item extends { path: string }>(reader: Reader, items: Item[]): Item[] {
  if (jsonBytes(items) <= LIMITS.assetListBytes) return items;
  let room: number = LIMITS.assetListBytes;
  const left: Item[] = [];
  const kept = items.filter((item) => {
    const size = jsonBytes(item);
    if (size > room) left.push(item);
    else room -= size;
    return left.at(-1) !== item;
  });
  const message = `This and ${left.length - 1} more are not listed: one list may total ${LIMITS.assetListBytes / 1024} KiB.`;
  if (left[0]) reader.problems.unshift({ path: left[0].path, message });
  return kept;
}

function withContents(rules: Rule[], found: Found<Rule>[]): Rule[] {
  const contents = new Map(found.map(({ asset, content }) => [asset, content]));
  let room: number = LIMITS.alwaysRulesBytes;
  return rules.map((rule) => {
    const content = rule.always ? contents.get(rule) : undefined;
    if (content === undefined || Buffer.byteLength(content) > room) return rule;
    // In the event, a control character takes six bytes.
    const size = Math.max(Buffer.byteLength(content), jsonBytes(content) / 2 - 1);
    if (size > room) return rule;
    room -= size;
    return { ...rule, content };
  });
}

/** Looks only where assets are kept, so the size of the repository does not matter. */
export async function discover(root: string, home: string, previous?: Cache, checkout = root): Promise<Discovery> {
  const reader = new Reader(root, home, previous);
  const identity = await readIdentity(checkout);
  const found = {
    rule: await rulesOf(reader),
    skill: await assetsOf(reader, "skill"),
    command: await assetsOf(reader, "command"),
    agent: await assetsOf(reader, "agent"),
  };
  const mcp = discoverMcpServers(root, home);
  for (const { path, message } of mcp.problems) reader.note(path, message);
  const listed = <Asset extends { path: string }>(all: Found<Asset>[]) =>
    fitting(
      reader,
      all.map(({ asset }) => asset),
    );
  const facts = {
    identity,
    rules: withContents(listed(found.rule), found.rule),
    skills: listed(found.skill),
    commands: listed(found.command),
    agents: listed(found.agent),
    mcpServers: fitting(reader, mcp.servers),
    problems: fitting(reader, [...reader.problems]),
  };
  return { context: { fingerprint: digest(JSON.stringify(facts)), ...facts }, found, cache: reader.cache, checkout };
}
