import type { Approval, ApprovalDecision, StoredResult } from "../conversation/events.ts";
import type { ImageRef, Usage } from "../model/types.ts";

interface ItemBase {
  /** The position of the event that began the item, which also identifies it. */
  pos: number;
  at: string;
  /** The position of the last event that changed it. */
  rev: number;
  text: string;
}

export interface UserItem extends ItemBase {
  role: "user";
  requestId: string;
  images?: ImageRef[];
}

/** An answer that broke off, and was asked for again, has the role `abandoned`. */
export interface AssistantItem extends ItemBase {
  role: "assistant" | "abandoned";
  reasoning: string;
  state: "streaming" | "done" | "stopped";
  /** On the last answer of a completed turn: what the whole turn used. */
  turnUsage?: Usage;
}

/** Its `text` is a one-line summary of the call. */
export interface ToolItem extends ItemBase {
  role: "tool";
  callId: string;
  name: string;
  args: unknown;
  state: "running" | "approval" | "question" | "done";
  approval?: Approval;
  resolution?: { decision: ApprovalDecision; by: string };
  question?: { question: string; options: string[] };
  /** The conversation of the subagent that the call started. */
  subagentId?: string;
  /** Live output, until the result replaces it. */
  live: string;
  result?: StoredResult;
}

export interface NoticeItem extends ItemBase {
  role: "notice";
  level: "info" | "warning" | "error";
  /** Shown on request, such as a compaction's summary. */
  detail?: string;
  /** The detail is a program's output, not Markdown. */
  verbatim?: true;
}

export type Item = UserItem | AssistantItem | ToolItem | NoticeItem;

/** Whether later events will change the item. Apart from these, only the last item ever changes. */
export const isOpen = (item: Item): boolean =>
  item.role === "tool" ? item.state !== "done" : item.role === "assistant" && item.state === "streaming";
