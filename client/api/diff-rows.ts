export interface DiffRow {
  /** A `note` stands between hunks, or says that the diff was cut. */
  kind: "added" | "removed" | "same" | "note";
  text: string;
  before?: number;
  after?: number;
}

/** Unlike a patch parser, this takes hunks that were cut short. */
export function diffRows(diff: string): DiffRow[] {
  const rows: DiffRow[] = [];
  let [before, after] = [0, 0];
  for (const line of diff.split(/\r?\n/)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const text = line.slice(1);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      if (rows.length > 0) rows.push({ kind: "note", text: "" });
    } else if (line[0] === "+") rows.push({ kind: "added", text, after: after++ });
    else if (line[0] === "-") rows.push({ kind: "removed", text, before: before++ });
    else if (line[0] === " ") rows.push({ kind: "same", text, before: before++, after: after++ });
    else if (line) rows.push({ kind: "note", text: line.replace(/^\\ /, "") });
  }
  return rows;
}
