import { ShieldQuestion } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { apiEnum, RESOLVE_APPROVAL } from "../../client/api/operations.ts";
import type { ApprovalDecision, Approval as Request } from "../../domain/conversation/events.ts";
import type { ToolItem } from "../../domain/transcript/items.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useConversation, useLive } from "../conversation/context.ts";
import { Button, isComposing, Problem } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import { noticeInChinese } from "./notice-text.ts";
import { useCanAct } from "./use-can-act.ts";

/** A key this soon after the request appeared, or after typing, was meant for something else. */
const SETTLE_MS = 700;
const KEYS: Record<string, ApprovalDecision> = { Enter: "once", Backspace: "deny" };

/** Whether the keys work now. */
function useApprovalKeys(active: boolean, decide: (decision: ApprovalDecision) => void): boolean {
  const [armed, setArmed] = useState(false);
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const decision = KEYS[event.key];
    if (!armed || !decision || !event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    // In a shell, or a field with text, these keys have their own meanings, such as deleting a word.
    const target = event.target as Partial<HTMLInputElement>;
    const editing = target.value || target.closest?.(".xterm");
    if (editing || event.repeat || event.isComposing || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    event.stopPropagation();
    decide(decision);
  });
  useEffect(() => {
    if (!active) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const settle = () => {
      clearTimeout(timer);
      setArmed(false);
      timer = setTimeout(setArmed, SETTLE_MS, true);
    };
    const left = new AbortController();
    settle();
    addEventListener("input", settle, { signal: left.signal });
    addEventListener("keydown", onKey, { signal: left.signal, capture: true });
    return () => {
      left.abort();
      clearTimeout(timer);
      setArmed(false);
    };
  }, [active]);
  return armed;
}

/** Every argument, whole. */
function requested({ name, args }: Pick<ToolItem, "name" | "args">): string {
  const lines = Object.entries(args ?? {}).map(([key, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return name === "terminal_run" && key === "command" ? text : `${key}: ${text}`;
  });
  return visibleText(lines.join("\n"));
}

function Decide({ callId, grants }: { callId: string; grants: Request["grants"] }) {
  const { id: conversationId } = useConversation();
  const mutate = useMutate();
  const [feedback, setFeedback] = useState("");
  const { run, busy, error } = useAction((decision: ApprovalDecision) =>
    mutate(RESOLVE_APPROVAL, {
      conversationId,
      callId,
      decision: apiEnum(decision),
      feedback: (decision === "deny" && feedback.trim()) || undefined,
    }),
  );
  const first = useLive(({ state }) => state.turn?.calls.find((call) => call.approval)?.callId === callId);
  const armed = useApprovalKeys(first && !busy, run);
  const why = t("Or deny, and say what to do instead", "或拒绝，并说明应当怎么做");
  return (
    <>
      {grants.length > 0 && (
        <p className="faint thread-grants">
          {t("“Always” allows, in this workspace:", "“始终允许”将在此工作区放行：")}
          {grants.map(({ tool, pattern }) => (
            <code key={`${tool} ${pattern}`}>{visibleText(pattern)}</code>
          ))}
        </p>
      )}
      <div className="thread-choices">
        <Button
          look="primary"
          disabled={busy}
          aria-keyshortcuts={armed ? "Alt+Enter" : undefined}
          onClick={() => run("once")}
        >
          {t("Allow once", "允许一次")}
          {first && <kbd aria-hidden>Alt ↵</kbd>}
        </Button>
        {grants.length > 0 && (
          <Button disabled={busy} onClick={() => run("always")}>
            {t("Always", "始终允许")}
          </Button>
        )}
        <Button disabled={busy} aria-keyshortcuts={armed ? "Alt+Backspace" : undefined} onClick={() => run("deny")}>
          {t("Deny", "拒绝")}
          {first && <kbd aria-hidden>Alt ⌫</kbd>}
        </Button>
        <input
          className="input"
          aria-label={why}
          placeholder={why}
          value={feedback}
          onChange={({ target }) => setFeedback(target.value)}
          onKeyDown={(event) => event.key === "Enter" && feedback && !busy && !isComposing(event) && run("deny")}
        />
      </div>
      <Problem error={error} />
    </>
  );
}

/** It never takes the focus, so nothing being typed can answer it. */
export function Approval({ item, approval }: { item: ToolItem; approval: Request }) {
  return (
    <section className="thread-card thread-ask warn" aria-label={t("Approval", "审批")}>
      <p className="thread-ask-title" role="alert">
        <ShieldQuestion />
        {visibleText(t(approval.reason, noticeInChinese(approval.reason)))}
      </p>
      {approval.via && (
        <p className="faint">
          {t("The subagent asks to use ", "子 Agent 请求使用 ")}
          <code>{visibleText(approval.via.name)}</code>
        </p>
      )}
      <pre>{requested(approval.via ?? item)}</pre>
      {useCanAct() && (
        <Decide key={`${approval.via?.callId} ${approval.reason}`} callId={item.callId} grants={approval.grants} />
      )}
    </section>
  );
}
