import { useEffect, useState } from "react";
import type { FileReadData } from "../../domain/tools/data.ts";
import { useWindow } from "./use-window.ts";
import type { Workspace } from "./workspace.tsx";

export interface FilePage extends Omit<FileReadData, "text"> {
  lines: string[];
}

interface FileState {
  version?: number;
  pages: FilePage[];
  /** The lines that the file has, or is taken to have until its end has been read. */
  count: number;
  error?: unknown;
}

export const LINE_HEIGHT = 19;
const PAGE_LINES = 5000;
/** Browsers cap an element's height, so scrolling reaches only this far above a linked line. */
const LINES_ABOVE = 200_000;
/** Enough to put a linked line in the middle of any screen. */
const LINES_BELOW = 100;

/** Where to read so that lines `first` to `last` come closer to being held. Pages never overlap. */
function nextRead(pages: FilePage[], first: number, last: number): number | undefined {
  let offset = first - ((first - 1) % PAGE_LINES);
  while (offset <= Math.max(last, 1)) {
    const page = pages.find(({ firstLine }) => firstLine === offset);
    if (!page) return offset;
    if (page.nextOffset === null) break;
    offset = page.nextOffset;
  }
  return undefined;
}

function withPage(held: FileState, version: number, { text, ...data }: FileReadData): FileState {
  const lines = text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : [];
  const count = data.nextOffset === null ? data.firstLine + lines.length - 1 : Math.max(held.count, data.nextOffset);
  return { version, count, pages: [...(held.version === version ? held.pages : []), { ...data, lines }] };
}

/** A window on a file, starting around `line`, that reads the pages which come into view, and again at each version. */
export function useFile({ browser, version }: Workspace, path: string, line = 1) {
  const [file, setFile] = useState<FileState>({ pages: [], count: line + LINES_BELOW });
  const skipped = file.count < line - LINES_ABOVE / 2 ? 0 : Math.max(0, line - LINES_ABOVE);
  const view = useWindow(file.count - skipped, LINE_HEIGHT, line - 1 - skipped);
  const [first, last] = [skipped + view.from + 1, skipped + view.to];
  const fresh = file.version === version;
  const offset =
    view.visible === 0 || (fresh && file.error) ? undefined : nextRead(fresh ? file.pages : [], first, last);
  useEffect(() => {
    if (offset === undefined) return;
    let current = true;
    browser.read(path, offset, PAGE_LINES - ((offset - 1) % PAGE_LINES)).then(
      (data) => current && setFile((held) => withPage(held, version, data)),
      // The file may just be shorter than was thought. If more is wrong, reading its start will say so.
      (error) => current && setFile({ version, pages: [], count: 1, error: offset === 1 ? error : undefined }),
    );
    return () => {
      current = false;
    };
  }, [browser, path, offset, version]);
  return { ...file, view, first, last, skipped };
}
