import { isUtf8 } from "node:buffer";
import { ToolError } from "../tool.ts";
import { countNewlines } from "./diff.ts";
import { checkEditableSize } from "./disk.ts";
import { type Encoding, encodeExactly, UTF8 } from "./encoding.ts";
import { nearestText } from "./nearest.ts";
import { commonTextEnds } from "./splice.ts";

export interface Patch {
  old_string: string;
  new_string: string;
  replace_all: boolean;
}

const LISTED_MATCHES = 10;
const MAX_REPLACEMENTS = 100_000;

const withLf = (text: string) => text.replaceAll("\r\n", "\n");

function findMatches(text: string, find: string, all: boolean): number[] {
  const matches: number[] = [];
  const most = all ? MAX_REPLACEMENTS : LISTED_MATCHES;
  // Overlapping matches are ambiguous too, but only one of them can be replaced.
  const step = all ? find.length : 1;
  for (let at = text.indexOf(find); at >= 0 && matches.length <= most; at = text.indexOf(find, at + step)) {
    matches.push(at);
  }
  if (matches.length === 0) {
    const nearest = nearestText(text, find);
    const hint = nearest ? `The nearest text (mind tabs and spaces):\n${nearest}` : "Read the file again.";
    throw new ToolError(`old_string was not found, so nothing was changed. ${hint}`);
  }
  if (!all && matches.length > 1) {
    const lines = matches.slice(0, most).map((at) => countNewlines(text.slice(0, at)) + 1);
    throw new ToolError(
      `old_string matches more than once, at lines ${lines.join(", ")}${matches.length > most ? " and more" : ""}. ` +
        "Nothing was changed. Include nearby lines to make it unique, or set replace_all.",
    );
  }
  if (matches.length > most) throw new ToolError(`old_string matches over ${most} times. Use terminal_run.`);
  return matches;
}

/** Maps rising positions in `withLf(text)` to positions in `text`. */
function crlfCursor(text: string): (position: number) => number {
  let dropped = 0;
  let next = text.indexOf("\r\n");
  return (position) => {
    for (; next >= 0 && next < position + dropped; next = text.indexOf("\r\n", next + 2)) dropped++;
    return position + dropped;
  };
}

/** Gives the ending of the line at each of some rising positions; an unended last line takes the one before it. */
function endingCursor(text: string): (position: number) => string {
  const last = text.lastIndexOf("\n");
  let newline = -1;
  return (position) => {
    if (newline < position) newline = position > last ? last : text.indexOf("\n", position);
    return text[newline - 1] === "\r" ? "\r\n" : "\n";
  };
}

/** Maps rising positions in the decoded text to positions in the bytes, checking each step against them. */
function byteCursor(bytes: Buffer, text: string, encoding: Encoding): (position: number) => number {
  let passed = 0;
  let offset = 0;
  const lossless = encoding === UTF8 && isUtf8(bytes);
  const pass = (part: string) => {
    if (lossless && part.isWellFormed()) {
      offset += Buffer.byteLength(part);
      return true;
    }
    const encoded = encoding.encode(part);
    const same = encoded.equals(bytes.subarray(offset, offset + encoded.length));
    if (same) offset += encoded.length;
    return same;
  };
  return (position) => {
    const part = text.slice(passed, position);
    passed = position;
    if (pass(part)) return offset;
    // Bytes that do not survive decoding are stepped over by the line.
    for (let lines = countNewlines(part); lines > 0; lines--) offset = bytes.indexOf(10, offset) + 1;
    if (pass(part.slice(part.lastIndexOf("\n") + 1))) return offset;
    throw new ToolError(`That line has bytes that are not valid ${encoding.name}. Edit it with terminal_run.`);
  };
}

/** Matches in the text, whatever its line endings, and replaces in the bytes, so that no other byte can change. */
export function applyPatch(bytes: Buffer, encoding: Encoding, patch: Patch): { after: Buffer; replaced: number } {
  const [find, replacement] = [withLf(patch.old_string), withLf(patch.new_string)];
  if (find === "") throw new ToolError("old_string is empty. Quote a passage of the file, or use file_write.");
  if (find === replacement) throw new ToolError("old_string and new_string are the same, so there is nothing to do.");
  const text = encoding.decode(bytes);
  const matches = findMatches(withLf(text), find, patch.replace_all);

  // What is quoted only as context is left alone, line endings included.
  const { prefix, suffix } = commonTextEnds(find, replacement);
  const inserted = replacement.slice(prefix, replacement.length - suffix);
  const [inText, endingAt, inBytes] = [crlfCursor(text), endingCursor(text), byteCursor(bytes, text, encoding)];
  const withEndings = (start: number, end: number) => {
    const endings = (text.slice(start, end).match(/\r?\n/g) ?? []).values();
    return inserted.replaceAll("\n", () => endings.next().value ?? endingAt(end));
  };
  const oneLine = inserted.includes("\n") ? undefined : encodeExactly(inserted, encoding);
  const pieces: Buffer[] = [];
  let copied = 0;
  let size = 0;
  for (const match of matches) {
    const [start, end] = [inText(match + prefix), inText(match + find.length - suffix)];
    const kept = bytes.subarray(copied, inBytes(start));
    const added = oneLine ?? encodeExactly(withEndings(start, end), encoding);
    size += kept.length + added.length;
    checkEditableSize(size);
    pieces.push(kept, added);
    copied = inBytes(end);
  }
  return { after: Buffer.concat([...pieces, bytes.subarray(copied)]), replaced: matches.length };
}
