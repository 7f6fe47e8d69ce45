import { type AssistantItem, type Item, isOpen } from "../../../domain/transcript/items.ts";
import { abandonedRows, reasoningRows, renderItem, usageRows } from "./item.ts";
import { MarkdownStream } from "./markdown-stream.ts";
import { dim, safe, shorten, wrap } from "./style.ts";

const isAnswer = (item: Item): item is AssistantItem => item.role === "assistant" || item.role === "abandoned";

const divider = (text: string, width: number): string[] => ["", dim(shorten(`── ${safe(text)}`, width))];

/** Divides a changing transcript into rows to print once, and a live tail. It looks only at what is not printed yet. */
export class Printer {
  /** The last item that is printed whole, as it was then. */
  #last: Item | undefined;
  /** The answer that is printed in part. */
  #answer: { pos: number; read: number; stream: MarkdownStream } | undefined;

  #title: string | undefined;

  constructor(title?: string) {
    this.#title = title;
  }

  unprinted(items: readonly Item[]): Item[] {
    const printed = this.#last?.pos ?? 0;
    return items.slice(items.findLastIndex(({ pos }) => pos <= printed) + 1);
  }

  /** The rows that have become final since the last call. */
  take(items: readonly Item[], width: number): string[] {
    const fresh = this.unprinted(items);
    const rows = [this.#amend(items[items.length - fresh.length - 1], fresh, width)];
    if (this.#title) rows.unshift(divider(this.#title, width));
    this.#title = undefined;
    for (const item of fresh) {
      if (isAnswer(item)) rows.push(this.#takeAnswer(item, width));
      if (isOpen(item)) break;
      if (!isAnswer(item)) rows.push(this.#gap(item, this.#last), renderItem(item, { width }));
      this.#last = item;
    }
    return rows.flat();
  }

  /** What `take` left, in at most `most` rows. */
  live(items: readonly Item[], width: number, most: number): string[] {
    const fresh = this.unprinted(items);
    const rows: string[] = [];
    let shown = 0;
    for (const item of fresh) {
      if (rows.length >= most) break;
      const own = isAnswer(item)
        ? this.#liveAnswer(item, width)
        : [...this.#gap(item, fresh[shown - 1] ?? this.#last), ...renderItem(item, { width })];
      const room = most - rows.length - (shown + 1 < fresh.length ? 1 : 0);
      if (room < 1 || (own.length > room && shown > 0)) break;
      // The newest rows matter most, but a call keeps its heading.
      own.splice(isAnswer(item) ? 0 : Math.min(room, own.findIndex(Boolean) + 1), Math.max(0, own.length - room));
      rows.push(...own);
      shown++;
    }
    return shown < fresh.length && rows.length < most ? [...rows, dim(`… ${fresh.length - shown} more`)] : rows;
  }

  /** Calls in a row stand close together. */
  #gap(item: Item, previous: Item | undefined): string[] {
    return item.role === "tool" && previous?.role === "tool" ? [] : [""];
  }

  /** Printed rows cannot change, so what has happened to them since is added below. */
  #amend(now: Item | undefined, fresh: Item[], width: number): string[] {
    const last = this.#last;
    const lostAnswer = this.#answer && this.#answer.pos !== fresh[0]?.pos;
    if (!last && !lostAnswer) return [];
    this.#last = now ?? (fresh.length > 0 ? last : undefined);
    if (lostAnswer || this.#last?.pos !== last?.pos) {
      this.#answer = undefined;
      const kept = now ? `after "${safe(now.text.slice(0, 200)).replace(/\s+/g, " ")}"` : "the start";
      return divider(`Rewound to ${kept}`, width);
    }
    return now && last && isAnswer(now) && isAnswer(last) && !last.turnUsage ? usageRows(now, width) : [];
  }

  #takeAnswer(item: AssistantItem, width: number): string[] {
    const open = isOpen(item);
    if (open && !item.text) return [];
    const start = this.#answer ? [] : ["", ...reasoningRows(item, { width })];
    const { read, stream } = this.#answer ?? { read: 0, stream: new MarkdownStream() };
    this.#answer = open ? { pos: item.pos, read: item.text.length, stream } : undefined;
    const rows = stream.push(item.text.slice(read) + (open ? "" : "\n"), width);
    const end = open ? [] : [...stream.tail(width), ...abandonedRows(item, width), ...usageRows(item, width)];
    return [...start, ...rows, ...end];
  }

  #liveAnswer(item: AssistantItem, width: number): string[] {
    if (this.#answer?.pos === item.pos) return this.#answer.stream.tail(width);
    const latest = safe((item.text || item.reasoning).slice(-3 * width)).replace(/\s+/g, " ");
    return [
      "",
      ...wrap(latest, width - 2)
        .slice(-2)
        .map((row) => dim(`~ ${row}`)),
    ];
  }
}
