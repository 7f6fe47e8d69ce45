import { LIMITS } from "../../domain/limits.ts";
import type { FileReadData } from "../../domain/tools/data.ts";
import type { fileRead } from "../../domain/tools/files.ts";
import { resolvePath } from "../sandbox.ts";
import { ToolError, type ToolRun } from "../tool.ts";
import { notFound, readChunks, readSample, regularFile } from "./disk.ts";
import { detectEncoding, isUtf16, toUtf8, UTF8, wholeCharacters } from "./encoding.ts";
import { type LineMarks, lineMarks } from "./line-marks.ts";
import { BODY_BYTES, BROWSE, binaryNotice, clip, fitting, plural } from "./output.ts";

const LINE_LENGTH = 10_000;
/** ASCII, as it joins bytes whose encoding is not known yet. */
const CUT = Buffer.from("... [line cut]\n");

interface Budget {
  lines: number;
  bytes: number;
  lineBytes: number;
}

/** Streams to line `offset` and takes whole lines, with their endings, until the budget is spent. */
async function takeLines(
  chunksFrom: (at: number) => AsyncIterable<Buffer>,
  offset: number,
  budget: Budget,
  marks?: LineMarks,
) {
  const lines: Buffer[] = [];
  let { passed, at } = marks?.before(offset) ?? { passed: 0, at: 0 };
  let taken = 0;
  let parts: Buffer[] = [];
  let length = 0;
  const endLine = () => {
    if (++passed >= offset) {
      const line = Buffer.concat(parts);
      lines.push(length > line.length ? Buffer.concat([wholeCharacters(line), CUT]) : line);
      taken += line.length;
      parts = [];
    }
    length = 0;
  };
  for await (const chunk of chunksFrom(at)) {
    for (let start = 0; start < chunk.length;) {
      if (lines.length >= budget.lines || taken >= budget.bytes) return { lines, passed, more: true };
      const newline = chunk.indexOf(10, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      if (passed + 1 >= offset && length < budget.lineBytes) {
        parts.push(Buffer.from(chunk.subarray(start, Math.min(end, start + budget.lineBytes - length))));
      }
      length += end - start;
      if (newline >= 0) {
        endLine();
        marks?.add(passed, at + end);
      }
      start = end;
    }
    at += chunk.length;
  }
  if (length > 0) endLine();
  return { lines, passed, more: false };
}

export const runFileRead: ToolRun<typeof fileRead> = async ({ path, offset, limit }, context) => {
  const file = resolvePath(context, path, "read");
  const stats = regularFile(file);
  if (!stats) throw notFound(file);
  const { size } = stats;
  const browsing = context.conversationId === undefined;
  const reply = (output: string, found: Partial<FileReadData>) => {
    const blank = { path: file.relative, bytes: size, binary: false, text: "", firstLine: offset, nextOffset: null };
    return { ok: true, output, ...(browsing && { data: { ...blank, ...found } satisfies FileReadData }) };
  };
  const binary = () => reply(binaryNotice(file.relative, size), { binary: true });

  const sample = readSample(file.absolute);
  const atStart = await detectEncoding(sample);
  if (!atStart) return binary();
  const budget = browsing
    ? { ...BROWSE, lineBytes: BROWSE.bytes }
    : { lines: LIMITS.toolOutputLines, bytes: BODY_BYTES, lineBytes: 4 * LINE_LENGTH };
  const wanted = { ...budget, lines: Math.min(limit ?? budget.lines, budget.lines) };
  const chunksFrom = (at: number) => readChunks(file.absolute, size, context.signal, at);
  const { lines, passed, more } = isUtf16(atStart)
    ? await takeLines(() => toUtf8(chunksFrom(0), atStart), offset, wanted)
    : await takeLines(chunksFrom, offset, wanted, lineMarks(file.absolute, stats));
  if (lines.length === 0 && offset > 1) {
    throw new ToolError(`${file.relative} has only ${plural(passed, "line")}; offset ${offset} is past its end.`);
  }

  const bytes = Buffer.concat(lines);
  // A start that is all ASCII says nothing about the lines further down.
  const encoding = isUtf16(atStart) ? UTF8 : atStart === UTF8 ? await detectEncoding(bytes) : atStart;
  if (!encoding || bytes.includes(0)) return binary();
  const text = encoding.decode(bytes).replace(/^\uFEFF/, "");
  if (text === "") return reply(`${file.relative} is empty.`, {});

  const texts = text.split(/\r?\n/, Math.min(lines.length, LIMITS.toolOutputLines));
  const shown = fitting(texts.map((line, index) => `${offset + index}\t${clip(line, LINE_LENGTH)}`));
  const notes: string[] = [];
  if (texts.slice(0, shown.length).some((line) => line.length > LINE_LENGTH)) {
    notes.push("[Long lines are cut. file_search shows the text around a match in them.]");
  }
  if (more || shown.length < lines.length) {
    const next = offset + shown.length;
    notes.push(`[Cut after line ${next - 1} of a ${size}-byte file. Continue with offset=${next}.]`);
  }
  return reply([...shown, ...notes].join("\n"), { text, nextOffset: more ? offset + lines.length : null });
};
