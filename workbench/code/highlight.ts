import { useEffect, useRef, useState } from "react";

/** The colour is a CSS `light-dark()`, so a change of theme needs no second pass. */
export type Token = readonly [text: string, color: string | undefined];
export type TokenLine = readonly Token[];

export interface Job {
  id: number;
  code: string;
  language: string;
  /** The page already has the lines before this one. */
  from: number;
}

export interface Chunk {
  id: number;
  start: number;
  lines: TokenLine[];
}

let worker: Worker | undefined;
let lastId = 0;
const listeners = new Map<number, (chunk: Chunk) => void>();

function highlight(job: Omit<Job, "id">, onChunk: (chunk: Chunk) => void): () => void {
  if (!worker) {
    worker = new Worker(new URL("./highlight.worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Chunk>) => listeners.get(data.id)?.(data);
  }
  const id = ++lastId;
  listeners.set(id, onChunk);
  worker.postMessage({ ...job, id });
  return () => {
    listeners.delete(id);
    worker?.postMessage(id);
  };
}

interface Highlighted {
  code: string;
  language: string;
  lines: readonly TokenLine[];
}

const NONE: readonly TokenLine[] = [];

/** Code that has only grown keeps its lines, except the last, which may have been unfinished. */
function stillValid(known: Highlighted | undefined, code: string, language: string): readonly TokenLine[] {
  if (known?.language !== language) return NONE;
  if (known.code === code) return known.lines;
  return code.startsWith(known.code) ? known.lines.slice(0, -1) : NONE;
}

/**
 * The tokens of the first lines of `code`, split at `\r?\n`; more arrive in chunks. Show the rest as plain text.
 * `language` is a language's name or a file's path.
 */
export function useHighlight(code: string, language: string): readonly TokenLine[] {
  const [known, setKnown] = useState<Highlighted>();
  const latest = useRef(known);
  useEffect(() => {
    if (!code || !language) return;
    let lines = stillValid(latest.current, code, language);
    return highlight({ code, language, from: lines.length }, (chunk) => {
      lines = lines.slice(0, chunk.start).concat(chunk.lines);
      latest.current = { code, language, lines };
      setKnown(latest.current);
    });
  }, [code, language]);
  return stillValid(known, code, language);
}
