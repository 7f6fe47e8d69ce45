const FENCE = /^ *(`{3,}|~{3,})/;

/** A Claude Code guide without its block comments, and the `@path`s that it names outside code. */
export function scanImports(source: string): { text: string; imports: string[] } {
  const kept: string[] = [];
  const imports = new Set<string>();
  let fence: string | undefined;
  let inComment = false;
  for (let line of source.split("\n")) {
    if (inComment || (!fence && line.trimStart().startsWith("<!--"))) {
      const end = line.indexOf("-->");
      inComment = end < 0;
      line = inComment ? "" : line.slice(end + 3);
      if (!line.trim()) continue;
    }
    kept.push(line);
    const mark = FENCE.exec(line)?.[1];
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;
    if (fence || mark) continue;
    for (const [, path = ""] of line.replace(/`+[^`]*`+/g, "code").matchAll(/(?<!\S)@((?:\\ |\S){1,500})/g)) {
      imports.add(
        path
          .replace(/[.,;:!?)]+$/, "")
          .replace(/#.*/, "")
          .replaceAll("\\ ", " "),
      );
    }
  }
  return { text: kept.join("\n").trim(), imports: [...imports].filter(Boolean) };
}
